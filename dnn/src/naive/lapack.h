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
#define LADNN_REAL_ROUTINE(name) pick<R>(LADNN_WORK(s##name), LADNN_WORK(d##name))
#define LADNN_BLAS(name)                                                                         \
  pick<T>(LADNN_LAPACK(cblas_s##name), LADNN_LAPACK(cblas_d##name), LADNN_LAPACK(cblas_c##name), \
          LADNN_LAPACK(cblas_z##name))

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

/// CBLAS takes a real scalar by value and a complex one by address.
template <class T>
auto scalar(const T& value) {
  if constexpr (kIsComplex<T>) {
    return &value;
  } else {
    return value;
  }
}

constexpr CBLAS_TRANSPOSE blas_op(bool adjoint) { return adjoint ? CblasConjTrans : CblasNoTrans; }

template <class T>
constexpr char lapack_op(bool adjoint) {
  constexpr char kAdjoint = kIsComplex<T> ? 'C' : 'T';
  return adjoint ? kAdjoint : 'N';
}

template <class T>
void trsm_left(const Dense<T>& a, bool upper, bool unit, const Dense<T>& b, bool adjoint = false) {
  const T one = 1;
  LADNN_BLAS(trsm)
  (CblasColMajor, CblasLeft, upper ? CblasUpper : CblasLower, blas_op(adjoint),
   unit ? CblasUnit : CblasNonUnit, b.rows(), b.cols(), scalar(one), a.data(), a.stride(), b.data(),
   b.stride());
}

/// c = a * b, with either factor's adjoint on request. `a` sets how many rows of b and c are used.
template <class T>
void gemm(const Dense<T>& a, bool adjoint_a, const Dense<T>& b, bool adjoint_b, const Dense<T>& c) {
  const T one = 1, zero = 0;
  LADNN_BLAS(gemm)
  (CblasColMajor, blas_op(adjoint_a), blas_op(adjoint_b), adjoint_a ? a.cols() : a.rows(), c.cols(),
   adjoint_a ? a.rows() : a.cols(), scalar(one), a.data(), a.stride(), b.data(), b.stride(),
   scalar(zero), c.data(), c.stride());
}

/// a = l^-1 * a * l^-H, in the lower triangle.
template <class T>
void sygst_lower(const Dense<T>& a, const Dense<T>& l) {
  LADNN_ROUTINE(sygst, hegst)
  (LAPACK_COL_MAJOR, 1, 'L', a.rows(), a.data(), a.stride(), l.data(), l.stride());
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
  LADNN_ROUTINE(ormqr, unmqr)
  (LAPACK_COL_MAJOR, left ? 'L' : 'R', lapack_op<T>(adjoint), c.rows(), c.cols(), tau.size(),
   a.data(), a.stride(), tau.data(), c.data(), c.stride(), work.data(), work.size());
}

/// A real tridiagonal or upper bidiagonal matrix. Solving it leaves its values in `diagonal`.
template <class R>
struct Band {
  Band(WorkspaceBundle& bundle, int64_t side)
      : diagonal(bundle, 1, side, side), beside(bundle, 1, side, side) {}

  Dense<R> diagonal, beside;
};

template <class T>
void sytrd_lower(const Dense<T>& a, const Band<Real<T>>& band, const Dense<T>& tau,
                 const Dense<T>& work) {
  LADNN_ROUTINE(sytrd, hetrd)
  (LAPACK_COL_MAJOR, 'L', a.rows(), a.data(), a.stride(), band.diagonal.data(), band.beside.data(),
   tau.data(), work.data(), work.size());
}

template <class T>
void ormtr_lower(const Dense<T>& a, const Dense<T>& tau, const Dense<T>& c, const Dense<T>& work) {
  LADNN_ROUTINE(ormtr, unmtr)
  (LAPACK_COL_MAJOR, 'L', 'L', 'N', c.rows(), c.cols(), a.data(), a.stride(), tau.data(), c.data(),
   c.stride(), work.data(), work.size());
}

/// Finds only the values if `z` is empty.
template <class R>
int stedc(const Band<R>& band, const Dense<R>& z, const Dense<R>& work,
          const Dense<int>& int_work) {
  return LADNN_REAL_ROUTINE(stedc)(LAPACK_COL_MAJOR, z.size() ? 'I' : 'N', band.diagonal.size(),
                                   band.diagonal.data(), band.beside.data(), z.data(), z.stride(),
                                   work.data(), work.size(), int_work.data(), int_work.size());
}

template <class T>
void gebrd(const Dense<T>& a, const Band<Real<T>>& band, const Dense<T>& tau_q,
           const Dense<T>& tau_p, const Dense<T>& work) {
  LADNN_ROUTINE(gebrd, gebrd)
  (LAPACK_COL_MAJOR, a.rows(), a.cols(), a.data(), a.stride(), band.diagonal.data(),
   band.beside.data(), tau_q.data(), tau_p.data(), work.data(), work.size());
}

/// Multiplies the top rows of `c` by gebrd's factor 'Q' or 'P', or by its adjoint.
template <class T>
void ormbr(char factor, bool adjoint, const Dense<T>& a, const Dense<T>& tau, const Dense<T>& c,
           const Dense<T>& work) {
  const bool q = factor == 'Q';
  LADNN_ROUTINE(ormbr, unmbr)
  (LAPACK_COL_MAJOR, factor, 'L', lapack_op<T>(adjoint), q ? a.rows() : a.cols(), c.cols(),
   q ? a.cols() : a.rows(), a.data(), a.stride(), tau.data(), c.data(), c.stride(), work.data(),
   work.size());
}

/// Finds only the values if `u` is empty.
template <class R>
int bdsdc(const Band<R>& band, const Dense<R>& u, const Dense<R>& vt, const Dense<R>& work,
          const Dense<int>& int_work) {
  return LADNN_REAL_ROUTINE(bdsdc)(LAPACK_COL_MAJOR, 'U', u.size() ? 'I' : 'N',
                                   band.diagonal.size(), band.diagonal.data(), band.beside.data(),
                                   u.data(), u.stride(), vt.data(), vt.stride(), nullptr, nullptr,
                                   work.data(), int_work.data());
}

/// Applies its rotations to what `u` and `vt` hold.
template <class R>
int bdsqr(const Band<R>& band, const Dense<R>& u, const Dense<R>& vt, const Dense<R>& work) {
  return LADNN_REAL_ROUTINE(bdsqr)(LAPACK_COL_MAJOR, 'U', band.diagonal.size(), vt.cols(), u.rows(),
                                   0, band.diagonal.data(), band.beside.data(), vt.data(),
                                   vt.stride(), u.data(), u.stride(), nullptr, 1, work.data());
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

#undef LADNN_BLAS
#undef LADNN_REAL_ROUTINE
#undef LADNN_ROUTINE
#undef LADNN_WORK

}  // namespace ladnn::naive::lapack
