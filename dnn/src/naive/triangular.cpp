// Cholesky, and the solves with a given triangle: CholeskySolve and TriangularSolve.
#include "ladnn/oprs/cholesky.h"
#include "ladnn/oprs/cholesky_solve.h"
#include "ladnn/oprs/triangular_solve.h"
#include "naive/algorithms.h"
#include "naive/elimination.h"
#include "naive/matrix_loop.h"

namespace ladnn::naive {
namespace {

// OpenBLAS is faster on a lower triangle, and an upper factor is the transpose of the transpose's.
template <class T>
class NaiveCholesky final : public MatrixLoop {
 public:
  NaiveCholesky(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        to_lower_(problem.param<Cholesky>().upper ? Op::Transpose : Op::None),
        a_(bundle, problem.rows(), problem.rows()) {}

 private:
  int32_t compute(int64_t index) override {
    if (!a_.load_hermitian(input<T>(0).apply(to_lower_), index, Part::Lower)) return kInfoNonFinite;
    if (const int32_t info = factor_cholesky(a_)) return info;
    a_.store(output<T>(0).apply(to_lower_), index, Part::Lower);
    return kInfoSuccess;
  }

  Op to_lower_;
  Dense<T> a_;
};

template <class T>
class NaiveCholeskySolve final : public MatrixLoop {
 public:
  NaiveCholeskySolve(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        lower_(problem.input<T>(0).apply(problem.param<CholeskySolve>().upper ? Op::Adjoint
                                                                              : Op::None)),
        a_(bundle, problem.rows(), problem.rows()),
        b_(bundle, problem.rows(), problem.input(1).cols) {}

 private:
  int32_t compute(int64_t index) override {
    if (!a_.load(lower_, index, Part::Lower) || !b_.load(input<T>(1), index)) {
      return kInfoNonFinite;
    }
    if (const int32_t info = first_zero_on_diagonal(a_)) return info;
    solve_triangular(a_, /*upper=*/false, /*unit=*/false, b_);
    a_.load(lower_.adjoint(), index, Part::Upper);
    solve_triangular(a_, /*upper=*/true, /*unit=*/false, b_);
    return b_.store_result(output<T>(0), index);
  }

  Matrices<const T> lower_;
  Dense<T> a_, b_;
};

// A solve from the right is the transposed solve from the left, and loading applies `op`.
template <class T>
class NaiveTriangularSolve final : public MatrixLoop {
 public:
  NaiveTriangularSolve(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        param_(problem.param<TriangularSolve>()),
        to_left_(param_.left ? Op::None : Op::Transpose),
        upper_(param_.upper ^ (param_.op != Op::None) ^ !param_.left),
        a_(bundle, problem.rows(), problem.rows()),
        b_(bundle, problem.rows(), problem.input(1).apply(to_left_).cols) {}

 private:
  Part part() const {
    if (param_.unit_diagonal) return upper_ ? Part::StrictlyUpper : Part::StrictlyLower;
    return upper_ ? Part::Upper : Part::Lower;
  }

  int32_t compute(int64_t index) override {
    if (!a_.load(input<T>(0).apply(param_.op).apply(to_left_), index, part()) ||
        !b_.load(input<T>(1).apply(to_left_), index)) {
      return kInfoNonFinite;
    }
    if (const int32_t info = param_.unit_diagonal ? 0 : first_zero_on_diagonal(a_)) return info;
    solve_triangular(a_, upper_, param_.unit_diagonal, b_);
    return b_.store_result(output<T>(0).apply(to_left_), index);
  }

  TriangularSolveParam param_;
  Op to_left_;
  bool upper_;
  Dense<T> a_, b_;
};

}  // namespace

Algorithms cholesky_algorithms() { return only_algorithm<NaiveCholesky>("potrf"); }
Algorithms cholesky_solve_algorithms() { return only_algorithm<NaiveCholeskySolve>("potrs"); }
Algorithms triangular_solve_algorithms() { return only_algorithm<NaiveTriangularSolve>("trsm"); }

}  // namespace ladnn::naive
