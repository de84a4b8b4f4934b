// The solves that rest on LU: Solve, MatrixInverse and LUSolve.
#include "ladnn/oprs/lu_solve.h"
#include "naive/algorithms.h"
#include "naive/elimination.h"
#include "naive/matrix_loop.h"

namespace ladnn::naive {
namespace {

// Returns 0 only if the factors can be solved with.
template <class T>
int32_t factor_for_solving(Elimination<T>& factors, const Problem& problem, int64_t index) {
  const int32_t info = factors.factor([&] { return factors.lu.load(problem.input<T>(0), index); });
  return info == 0 && factors.overflowed ? kInfoOverflow : info;
}

template <class T>
class NaiveSolve final : public MatrixLoop {
 public:
  NaiveSolve(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(with_repeats_last(problem)),
        factors_(bundle, problem.rows(), problem.rows()),
        b_(bundle, problem.rows(), problem.input(1).cols) {}

 private:
  int32_t compute(int64_t index) override {
    if (const T* a = input<T>(0).at(index); a != factored_) {
      factored_ = a;
      factor_info_ = factor_for_solving(factors_, problem(), index);
    }
    if (!b_.load(input<T>(1), index)) return kInfoNonFinite;
    if (factor_info_ != 0) return factor_info_;
    factors_.solve(b_);
    return b_.store_result(output<T>(0), index);
  }

  Elimination<T> factors_;
  Dense<T> b_;
  const T* factored_ = nullptr;
  int32_t factor_info_ = 0;
};

template <class T>
class NaiveMatrixInverse final : public MatrixLoop {
 public:
  NaiveMatrixInverse(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        factors_(bundle, problem.rows(), problem.rows()),
        x_(bundle, problem.rows(), problem.rows()) {}

 private:
  int32_t compute(int64_t index) override {
    if (const int32_t info = factor_for_solving(factors_, problem(), index)) return info;
    invert_lower();
    solve_triangular(factors_.lu, /*upper=*/true, /*unit=*/false, x_);
    for (int k = x_.cols() - 1; k >= 0; --k) {
      const int other = factors_.pivots[k] - 1;
      if (other != k) std::ranges::swap_ranges(x_.column(k), x_.column(other));
    }
    return x_.store_result(output<T>(0), index);
  }

  // The inverse is triangular too, so each block of its columns starts at the diagonal.
  void invert_lower() const {
    const auto trsm = lapack::pick<T>(LADNN_LAPACK(cblas_strsm), LADNN_LAPACK(cblas_dtrsm),
                                      LADNN_LAPACK(cblas_ctrsm), LADNN_LAPACK(cblas_ztrsm));
    const int n = x_.rows(), width = (n / 256 + 1) * 64;
    const T one = 1;
    x_.set_identity();
    for (int first = 0; first < n; first += width) {
      trsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, n - first,
           std::min(width, n - first), lapack::scalar(one), &factors_.lu(first, first), n,
           &x_(first, first), n);
    }
  }

  Elimination<T> factors_;
  Dense<T> x_;
};

template <class T>
class NaiveLUSolve final : public MatrixLoop {
 public:
  NaiveLUSolve(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        op_(problem.param<LUSolve>().op),
        factors_(bundle, problem.rows(), problem.rows()),
        b_(bundle, problem.rows(), problem.input(2).cols) {}

 private:
  int32_t compute(int64_t index) override {
    if (!factors_.lu.load(input<T>(0).apply(op_), index) || !b_.load(input<T>(2), index)) {
      return kInfoNonFinite;
    }
    if (!load_pivots(index)) return kInfoBadPivot;
    if (const int32_t info = first_zero_on_diagonal(factors_.lu)) return info;
    if (op_ == Op::None) {
      factors_.solve(b_);
    } else {
      factors_.solve_transposed(b_);
    }
    return b_.store_result(output<T>(0), index);
  }

  bool load_pivots(int64_t index) const {
    const auto pivots = input<int32_t>(1);
    for (int k = 0; k < pivots.cols; ++k) {
      const int32_t pivot = pivots.at(index)[pivots.offset(0, k)];
      if (pivot < 1 || pivot > pivots.cols) return false;
      factors_.pivots[k] = pivot;
    }
    return true;
  }

  Op op_;
  Elimination<T> factors_;
  Dense<T> b_;
};

}  // namespace

Algorithms solve_algorithms() { return only_algorithm<NaiveSolve>("gesv"); }
Algorithms matrix_inverse_algorithms() { return only_algorithm<NaiveMatrixInverse>("gesv"); }
Algorithms lu_solve_algorithms() { return only_algorithm<NaiveLUSolve>("getrs"); }

}  // namespace ladnn::naive
