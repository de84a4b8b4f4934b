// Eigen's solvers for real squares of side LADNN_EIGEN_SIDE; -1 is Eigen's mark for a side that is
// known only at run time. This file is compiled once for each side.
#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>
#include <Eigen/SVD>

#include "host/routes.h"

namespace ladnn::bench {
namespace {

constexpr int kSide = LADNN_EIGEN_SIDE;
constexpr bool kIsFixed = kSide != Eigen::Dynamic;

template <class T>
struct Routes {
  using Matrix = Eigen::Matrix<T, kSide, kSide>;
  using Vector = Eigen::Matrix<T, kSide, 1>;
  using In = const Eigen::Map<const Matrix>&;
  using Out = Eigen::Map<Matrix>;
  using LU = Eigen::PartialPivLU<Matrix>;

  /// Calls `compute(solver, a, index)`. A thread keeps its solver, which may own memory.
  template <class Solver, class Compute>
  static HostLoop loop(HostJob& job, Compute compute) {
    return [compute, a = job.input<T>(0), n = job.n](int, int64_t first, int64_t end) {
      Solver solver;
      for (int64_t i = first; i < end; ++i)
        compute(solver, Eigen::Map<const Matrix>(a[i], n, n), i);
      return true;
    };
  }
  static auto matrices(HostJob& job) {
    return [items = job.output<T>(job.cell.m * job.n), n = job.n](int64_t i) {
      return Out(items[i], n, n);
    };
  }
  static auto vectors(HostItems<T> items) {
    return [items](int64_t i) { return Vector::Map(items[i], items.size); };
  }

  static HostLoop cholesky(HostJob& job) {
    return loop<Eigen::LLT<Matrix>>(job, [factor = matrices(job)](auto& llt, In a, int64_t i) {
      factor(i) = llt.compute(a).matrixL();
    });
  }

  static HostLoop lu(HostJob& job) {
    const auto pivots = job.output<int>(job.n);
    return loop<LU>(job, [pivots, packed = matrices(job)](auto& lu, In a, int64_t i) {
      packed(i) = lu.compute(a).matrixLU();
      std::copy_n(lu.permutationP().indices().data(), a.rows(), pivots[i]);
    });
  }

  static constexpr bool kHasCofactors = kIsFixed && kSide <= 4;

  static HostLoop det(HostJob& job) {
    return loop<LU>(job, [det = job.output<T>(1)]([[maybe_unused]] auto& lu, In a, int64_t i) {
      if constexpr (kHasCofactors) {
        *det[i] = a.determinant();
      } else {
        *det[i] = lu.compute(a).determinant();
      }
    });
  }

  static HostLoop inverse(HostJob& job) {
    return loop<LU>(job, [x = matrices(job)]([[maybe_unused]] auto& lu, In a, int64_t i) {
      if constexpr (kHasCofactors) {
        x(i) = a.inverse();
      } else {
        x(i) = lu.compute(a).inverse();
      }
    });
  }

  static HostLoop solve(HostJob& job) {
    const auto b = vectors(job.input<T>(1)), x = vectors(job.output<T>(job.n));
    return loop<LU>(job, [=](auto& lu, In a, int64_t i) { x(i) = lu.compute(a).solve(b(i)); });
  }

  static HostLoop qr(HostJob& job) {
    const auto q = matrices(job), r = matrices(job);
    return loop<Eigen::HouseholderQR<Matrix>>(job, [=](auto& qr, In a, int64_t i) {
      r(i) = qr.compute(a).matrixQR().template triangularView<Eigen::Upper>();
      q(i) = qr.householderQ();
    });
  }

  static HostLoop eigh(HostJob& job) {
    const auto w = vectors(job.output<T>(job.n));
    const auto v = matrices(job);
    return loop<Eigen::SelfAdjointEigenSolver<Matrix>>(job, [=](auto& eigh, In a, int64_t i) {
      w(i) = eigh.compute(a).eigenvalues();
      v(i) = eigh.eigenvectors();
    });
  }

  static HostLoop svd(HostJob& job) {
    using Solver = std::conditional_t<kIsFixed, Eigen::JacobiSVD<Matrix, Eigen::NoQRPreconditioner>,
                                      Eigen::BDCSVD<Matrix>>;
    const auto s = vectors(job.output<T>(job.n));
    const auto u = matrices(job), v = matrices(job);
    return loop<Solver>(job, [=](auto& svd, In a, int64_t i) {
      s(i) = svd.compute(a, Eigen::ComputeFullU | Eigen::ComputeFullV).singularValues();
      u(i) = svd.matrixU();
      v(i) = svd.matrixV();
    });
  }

  static bool applies(const Cell& cell) {
    const bool side_fits = kIsFixed ? cell.n == kSide : cell.n <= 32;
    return side_fits && cell.m == cell.n && cell.variant == 0 && cell.rhs <= 1;
  }

  static bool add(DType dtype) {
    const char* name = kIsFixed ? "Eigen fixed" : "Eigen dynamic";
    return register_routes({{"cholesky", name, dtype, cholesky, applies},
                            {"lu", name, dtype, lu, applies},
                            {"det", name, dtype, det, applies},
                            {"inverse", name, dtype, inverse, applies},
                            {"solve", name, dtype, solve, applies},
                            {"qr", name, dtype, qr, applies},
                            {"eigh", name, dtype, eigh, applies},
                            {"svd", name, dtype, svd, applies}});
  }
};

[[maybe_unused]] const bool kRegistered =
    Routes<float>::add(DType::Float32) && Routes<double>::add(DType::Float64);

}  // namespace
}  // namespace ladnn::bench
