// LAPACK for any element type, under the real routines' names. Only the column-major `_work` calls
// of LAPACKE allocate nothing. A vector is a `Dense` of one row.
#pragma once

#include <tuple>

#include "naive/dense.h"
#include "naive/lapack_api.h"

namespace ladnn::naive::lapack {

/// The one of four routines, for s, d, c and z, that takes T.
template <class T, class... Routines>
auto pick(Routines... routines) {
  return std::get<2 * kIsComplex<T> + std::is_same_v<Real<T>, double>>(std::tuple(routines...));
}

#define LADNN_WORK(name) LADNN_LAPACK(LAPACKE_##name##_work)
#define LADNN_ROUTINE(real, complex) \
  pick<T>(LADNN_WORK(s##real), LADNN_WORK(d##real), LADNN_WORK(c##complex), LADNN_WORK(z##complex))

/// Scratch that lets routines work in blocks on matrices with this side: LAPACK's largest block is
/// 64 wide, and its triangular factor takes 65 x 64. LAPACK's own queries round down and overflow.
constexpr int64_t block_scratch(int64_t side) { return 64 * (side + 65); }

/// `side`, capped where formulas that square it stay within 64 bits and are still refused.
constexpr int64_t capped(int64_t side) { return std::min(side, int64_t{1} << 29); }

template <class T>
struct Scratch {
  Dense<T> work;
  Dense<Real<T>> real_work;
  Dense<int> int_work;
};

template <class T>
int getrf(const Dense<T>& a, const Dense<int>& pivots) {
  return LADNN_ROUTINE(getrf, getrf)(LAPACK_COL_MAJOR, a.rows(), a.cols(), a.data(), a.stride(),
                                     pivots.data());
}

template <class T>
int potrf_lower(const Dense<T>& a) {
  return LADNN_ROUTINE(potrf, potrf)(LAPACK_COL_MAJOR, 'L', a.rows(), a.data(), a.stride());
}

template <class T>
void trsm_left(const Dense<T>& a, bool upper, bool unit, const Dense<T>& b) {
  const auto trsm = pick<T>(LADNN_LAPACK(cblas_strsm), LADNN_LAPACK(cblas_dtrsm),
                            LADNN_LAPACK(cblas_ctrsm), LADNN_LAPACK(cblas_ztrsm));
  const auto call = [&](auto alpha) {
    trsm(CblasColMajor, CblasLeft, upper ? CblasUpper : CblasLower, CblasNoTrans,
         unit ? CblasUnit : CblasNonUnit, b.rows(), b.cols(), alpha, a.data(), a.stride(), b.data(),
         b.stride());
  };
  const T one = 1;
  if constexpr (kIsComplex<T>) {
    call(&one);
  } else {
    call(one);
  }
}

template <class T>
void geqrf(const Dense<T>& a, const Dense<T>& tau, const Dense<T>& work) {
  LADNN_ROUTINE(geqrf, geqrf)
  (LAPACK_COL_MAJOR, a.rows(), a.cols(), a.data(), a.stride(), tau.data(), work.data(),
   work.size());
}

template <class T>
void orgqr(const Dense<T>& a, const Dense<T>& tau, const Dense<T>& work) {
  LADNN_ROUTINE(orgqr, ungqr)
  (LAPACK_COL_MAJOR, a.rows(), a.cols(), tau.size(), a.data(), a.stride(), tau.data(), work.data(),
   work.size());
}

template <class T>
void ormqr(bool left, bool adjoint, const Dense<T>& a, const Dense<T>& tau, const Dense<T>& c,
           const Dense<T>& work) {
  constexpr char kAdjoint = kIsComplex<T> ? 'C' : 'T';
  LADNN_ROUTINE(ormqr, unmqr)
  (LAPACK_COL_MAJOR, left ? 'L' : 'R', adjoint ? kAdjoint : 'N', c.rows(), c.cols(), tau.size(),
   a.data(), a.stride(), tau.data(), c.data(), c.stride(), work.data(), work.size());
}

/// The least sizes that the manual gives, and room to work in blocks.
template <class T>
Scratch<T> syevd_scratch(WorkspaceBundle& bundle, int64_t side, bool vectors) {
  const int64_t n = capped(side), square = vectors ? n * n : 0;
  const int64_t work = kIsComplex<T> ? 2 * n + square : 1 + 6 * n + 2 * square;
  return {{bundle, 1, work + block_scratch(n), n},
          {bundle, 1, kIsComplex<T> ? 1 + 5 * n + 2 * square : 0, n},
          {bundle, 1, 3 + 5 * n, n}};
}

template <class T>
int syevd_lower(bool vectors, const Dense<T>& a, const Dense<Real<T>>& w, const Scratch<T>& s) {
  const auto call = [&](auto... real_work) {
    return LADNN_ROUTINE(syevd, heevd)(LAPACK_COL_MAJOR, vectors ? 'V' : 'N', 'L', a.rows(),
                                       a.data(), a.stride(), w.data(), s.work.data(), s.work.size(),
                                       real_work..., s.int_work.data(), s.int_work.size());
  };
  if constexpr (kIsComplex<T>) {
    return call(s.real_work.data(), s.real_work.size());
  } else {
    return call();
  }
}

/// Serves both gesdd and gesvd.
template <class T>
Scratch<T> svd_scratch(WorkspaceBundle& bundle, int64_t shorter, int64_t longer, bool vectors) {
  const int64_t k = capped(shorter), l = capped(longer), square = vectors ? k * k : 0;
  const int64_t work = (kIsComplex<T> ? 3 * k + square : 10 * k + 4 * square) + l;
  const int64_t real_work = 7 * k + (vectors ? std::max(5 * square, 2 * k * l + 2 * square) : 0);
  return {{bundle, 1, work + block_scratch(k + l), l},
          {bundle, 1, kIsComplex<T> ? real_work : 0, l},
          {bundle, 1, 8 * k, l}};
}

template <class T>
struct SvdArguments {
  /// 'N' for values only, 'S' for thin factors and 'A' for square ones.
  char job;
  Dense<T> a, u;
  Dense<Real<T>> s;
  Dense<T> vt;
  Scratch<T> scratch;

  int gesdd() const {
    return call(LADNN_ROUTINE(gesdd, gesdd), std::tuple(job), scratch.int_work.data());
  }
  int gesvd() const { return call(LADNN_ROUTINE(gesvd, gesvd), std::tuple(job, job)); }

  template <class Routine, class Jobs, class... Last>
  int call(Routine routine, Jobs jobs, Last... last) const {
    const auto front = std::tuple_cat(
        std::tuple(LAPACK_COL_MAJOR), jobs,
        std::tuple(a.rows(), a.cols(), a.data(), a.stride(), s.data(), u.data(), u.stride(),
                   vt.data(), vt.stride(), scratch.work.data(), scratch.work.size()));
    if constexpr (kIsComplex<T>) {
      return std::apply(routine,
                        std::tuple_cat(front, std::tuple(scratch.real_work.data(), last...)));
    } else {
      return std::apply(routine, std::tuple_cat(front, std::tuple(last...)));
    }
  }
};

#undef LADNN_ROUTINE
#undef LADNN_WORK

}  // namespace ladnn::naive::lapack
