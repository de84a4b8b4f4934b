// Preallocated LAPACK loops. Each copies a matrix as it lies to where LAPACK may overwrite it, and
// leaves the results column-major.
#include "host/routes.h"
#include "naive/lapack.h"
#include "subjects.h"

namespace ladnn::bench {
namespace {

using naive::kIsComplex;
using naive::lapack::pick;

#define LADNN_WORK(name) LADNN_LAPACK(LAPACKE_##name##_work)
#define LADNN_CALL(real, complex, ...)                                      \
  pick<T>(LADNN_WORK(s##real), LADNN_WORK(d##real), LADNN_WORK(c##complex), \
          LADNN_WORK(z##complex))(LAPACK_COL_MAJOR, __VA_ARGS__)

template <class T>
struct Routes {
  using R = naive::Real<T>;

  /// Room for any of these routines to work in blocks.
  static int work_size(const HostJob& job) {
    const int side = std::max({job.m, job.n, job.rhs});
    return (4 * job.k + 256) * side + 4 * job.k * job.k + 8192;
  }
  static char op_letter(const Cell& cell) {
    if (op_of(cell) == Op::None) return 'N';
    return kIsComplex<T> && op_of(cell) == Op::Adjoint ? 'C' : 'T';
  }

  template <char Triangle>
  static HostLoop potrf(HostJob& job) {
    const auto a = job.input<T>(0), factor = job.output<T>(a.size);
    return each_matrix([=, n = job.n](int, int64_t i) {
      return LADNN_CALL(potrf, potrf, Triangle, n, a.copy(i, factor[i]), n);
    });
  }

  static HostLoop getrf(HostJob& job) {
    const auto a = job.input<T>(0), lu = job.output<T>(a.size);
    const auto pivots = job.output<int>(job.k);
    return each_matrix([=, m = job.m, n = job.n](int, int64_t i) {
      return LADNN_CALL(getrf, getrf, m, n, a.copy(i, lu[i]), m, pivots[i]) < 0;
    });
  }

  static HostLoop determinant(HostJob& job) {
    const auto a = job.input<T>(0), lu = job.scratch<T>(a.size), det = job.output<T>(1);
    const auto pivots = job.scratch<int>(job.n);
    return each_matrix([=, n = job.n](int t, int64_t i) {
      const int info = LADNN_CALL(getrf, getrf, n, n, a.copy(i, lu[t]), n, pivots[t]);
      T product = 1;
      for (int64_t j = 0; j < n; ++j)
        product *= lu[t][j * n + j] * R(pivots[t][j] > j + 1 ? -1 : 1);
      *det[i] = product;
      return info < 0;
    });
  }

  static HostLoop gesv(HostJob& job) {
    const auto a = job.input<T>(0), b = job.input<T>(1);
    const auto lu = job.scratch<T>(a.size), x = job.output<T>(b.size);
    const auto pivots = job.scratch<int>(job.n);
    return each_matrix([=, n = job.n, r = job.rhs](int t, int64_t i) {
      return LADNN_CALL(gesv, gesv, n, r, a.copy(i, lu[t]), n, pivots[t], b.copy(i, x[i]), n) < 0;
    });
  }

  static HostLoop gesv_of_identity(HostJob& job) {
    const auto a = job.input<T>(0), lu = job.scratch<T>(a.size), x = job.output<T>(a.size);
    const auto pivots = job.scratch<int>(job.n);
    return each_matrix([=, n = job.n](int t, int64_t i) {
      std::fill_n(x[i], x.size, T{});
      for (int64_t j = 0; j < n; ++j) x[i][j * n + j] = 1;
      return LADNN_CALL(gesv, gesv, n, n, a.copy(i, lu[t]), n, pivots[t], x[i], n) < 0;
    });
  }

  static HostLoop getri(HostJob& job) {
    const int size = work_size(job);
    const auto a = job.input<T>(0), x = job.output<T>(a.size), work = job.scratch<T>(size);
    const auto pivots = job.scratch<int>(job.n);
    return each_matrix([=, n = job.n](int t, int64_t i) {
      LADNN_CALL(getrf, getrf, n, n, a.copy(i, x[i]), n, pivots[t]);
      return LADNN_CALL(getri, getri, n, x[i], n, pivots[t], work[t], size) < 0;
    });
  }

  static HostLoop geqrf(HostJob& job) {
    const int size = work_size(job);
    const auto a = job.input<T>(0), packed = job.output<T>(a.size);
    const auto tau = job.output<T>(job.k), work = job.scratch<T>(size);
    return each_matrix([=, m = job.m, n = job.n](int t, int64_t i) {
      return LADNN_CALL(geqrf, geqrf, m, n, a.copy(i, packed[i]), m, tau[i], work[t], size);
    });
  }

  static HostLoop qr(HostJob& job) {
    if (job.cell.has(kROnly)) return geqrf(job);
    const int size = work_size(job), width = job.cell.has(kFull) ? job.m : job.k;
    const auto a = job.input<T>(0), q = job.output<T>(job.cell.m * std::max(job.n, width));
    const auto r = job.output<T>(job.cell.n * job.k);
    const auto tau = job.scratch<T>(job.k), work = job.scratch<T>(size);
    return each_matrix([=, m = job.m, n = job.n, k = job.k](int t, int64_t i) {
      LADNN_CALL(geqrf, geqrf, m, n, a.copy(i, q[i]), m, tau[t], work[t], size);
      LADNN_CALL(lacpy, lacpy, 'U', k, n, q[i], m, r[i], k);
      return LADNN_CALL(orgqr, ungqr, m, width, k, q[i], m, tau[t], work[t], size);
    });
  }

  static HostLoop orgqr(HostJob& job) {
    const int size = work_size(job);
    const auto a = job.input<T>(0), tau = job.input<T>(1);
    const auto q = job.output<T>(a.size), work = job.scratch<T>(size);
    return each_matrix([=, m = job.m, n = job.n](int t, int64_t i) {
      return LADNN_CALL(orgqr, ungqr, m, n, n, a.copy(i, q[i]), m, tau[i], work[t], size);
    });
  }

  static HostLoop ormqr(HostJob& job) {
    const bool right = job.cell.has(kRight);
    const char op = op_of(job.cell) == Op::None ? 'N' : kIsComplex<T> ? 'C' : 'T';
    const int size = work_size(job), rows = right ? job.rhs : job.m, cols = right ? job.m : job.rhs;
    const auto a = job.input<T>(0), tau = job.input<T>(1), c = job.input<T>(2);
    const auto x = job.output<T>(c.size), work = job.scratch<T>(size);
    return each_matrix([=, m = job.m, k = job.k](int t, int64_t i) {
      return LADNN_CALL(ormqr, unmqr, right ? 'R' : 'L', op, rows, cols, k, a[i], m, tau[i],
                        c.copy(i, x[i]), rows, work[t], size);
    });
  }

  static HostLoop syevd(HostJob& job) {
    const int size = work_size(job), n = job.n;
    const char what = job.cell.has(kValues) ? 'N' : 'V';
    const auto a = job.input<T>(0), v = job.output<T>(a.size), work = job.scratch<T>(size);
    const auto w = job.output<R>(n), reals = job.scratch<R>(size);
    const auto ints = job.scratch<int>(size);
    return each_matrix([=](int t, int64_t i) {
      const auto call = [&](auto... real_work) {
        return LADNN_CALL(syevd, heevd, what, 'L', n, a.copy(i, v[i]), n, w[i], work[t], size,
                          real_work..., ints[t], size);
      };
      if constexpr (kIsComplex<T>) {
        return call(reals[t], size);
      } else {
        return call();
      }
    });
  }

  static HostLoop gesdd(HostJob& job) {
    const bool full = job.cell.has(kFull);
    const char what = job.cell.has(kValues) ? 'N' : full ? 'A' : 'S';
    const int size = work_size(job), m = job.m, n = job.n, rows = full ? n : job.k;
    const auto a = job.input<T>(0), copy = job.scratch<T>(a.size + m + n);
    const auto u = job.output<T>(job.cell.m * (full ? m : job.k));
    const auto vt = job.output<T>(job.cell.n * rows), work = job.scratch<T>(size);
    const auto s = job.output<R>(job.k), reals = job.scratch<R>(size);
    const auto ints = job.scratch<int>(size);
    return each_matrix([=](int t, int64_t i) {
      const auto call = [&](auto... real_work) {
        return LADNN_CALL(gesdd, gesdd, what, m, n, a.copy(i, copy[t]), m, s[i], u[i], m, vt[i],
                          rows, work[t], size, real_work..., ints[t]);
      };
      if constexpr (kIsComplex<T>) {
        return call(reals[t]);
      } else {
        return call();
      }
    });
  }

  static HostLoop getrs(HostJob& job) {
    const auto a = job.input<T>(0), b = job.input<T>(2), x = job.output<T>(b.size);
    const auto pivots = job.input<int>(1);
    return each_matrix([=, n = job.n, r = job.rhs, op = op_letter(job.cell)](int, int64_t i) {
      return LADNN_CALL(getrs, getrs, op, n, r, a[i], n, pivots[i], b.copy(i, x[i]), n);
    });
  }

  static HostLoop potrs(HostJob& job) {
    const auto a = job.input<T>(0), b = job.input<T>(1), x = job.output<T>(b.size);
    return each_matrix([=, n = job.n, r = job.rhs](int, int64_t i) {
      return LADNN_CALL(potrs, potrs, 'L', n, r, a[i], n, b.copy(i, x[i]), n);
    });
  }

  // A solve from the right is the transposed one from the left.
  static HostLoop trtrs(HostJob& job) {
    const auto a = job.input<T>(0), b = job.input<T>(1), x = job.output<T>(b.size);
    const char diagonal = job.cell.has(kUnit) ? 'U' : 'N', op = op_letter(job.cell);
    return each_matrix([=, n = job.n, r = job.rhs](int, int64_t i) {
      return LADNN_CALL(trtrs, trtrs, 'L', op, diagonal, n, r, a[i], n, b.copy(i, x[i]), n);
    });
  }

  static bool add(DType dtype) {
    const auto not_broadcast = [](const Cell& cell) { return !cell.has(kBroadcast); };
    return register_routes({{"cholesky", "potrf lower", dtype, potrf<'L'>},
                            {"cholesky", "potrf upper", dtype, potrf<'U'>},
                            {"lu", "getrf", dtype, getrf},
                            {"det", "getrf", dtype, determinant},
                            {"slogdet", "getrf", dtype, determinant},
                            {"solve", "gesv", dtype, gesv, not_broadcast},
                            {"inverse", "getri", dtype, getri},
                            {"inverse", "gesv", dtype, gesv_of_identity},
                            {"qr", "geqrf+orgqr", dtype, qr},
                            {"householder", "geqrf", dtype, geqrf},
                            {"householder_product", "orgqr", dtype, orgqr},
                            {"householder_apply", "ormqr", dtype, ormqr},
                            {"eigh", "syevd", dtype, syevd},
                            {"svd", "gesdd", dtype, gesdd},
                            {"lu_solve", "getrs", dtype, getrs},
                            {"cholesky_solve", "potrs", dtype, potrs},
                            {"triangular_solve", "trtrs", dtype, trtrs}});
  }
};

[[maybe_unused]] const bool kRegistered = Routes<float>::add(DType::Float32) &&
                                          Routes<double>::add(DType::Float64) &&
                                          Routes<std::complex<float>>::add(DType::Complex64) &&
                                          Routes<std::complex<double>>::add(DType::Complex128);

}  // namespace
}  // namespace ladnn::bench
