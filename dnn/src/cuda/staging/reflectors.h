// The arguments of HouseholderProduct and HouseholderApply, packed column-major.
#pragma once

#include "cuda/staging/copy.h"
#include "ladnn/oprs/householder_apply.h"

namespace ladnn::cuda::staging {

/// Each reflector is a whole column, with its zeros and its one.
template <class T>
struct Reflectors {
  /// Columns past the k reflectors are those of the identity.
  Reflectors(const Problem& problem, WorkspaceBundle& bundle, int64_t cols)
      : k(problem.input(1).cols),
        v(take_column_major<T>(bundle, problem.rows(), cols, problem.batch())),
        tau(take_row_major<T>(bundle, 1, k, problem.batch())) {}

  void load(const Problem& problem, const Status& status) const {
    copy(backend_of(problem), first_columns(problem.input<T>(0), k), v,
         {.part = Part::Lower, .diagonal = Diagonal::Ones, .status = status});
    copy(backend_of(problem), problem.input<T>(1), tau, {.status = status});
  }

  int64_t k;
  Matrices<T> v, tau;
};

/// HouseholderApply's c, seen so that every case is Q or its adjoint from the left.
template <class T>
class Reflected {
 public:
  Reflected(const Problem& problem, WorkspaceBundle& bundle)
      : param_(problem.param<HouseholderApply>()),
        c_(take_column_major<T>(bundle, problem.rows(), view(problem.input(2)).cols,
                                problem.batch())),
        columns_(Scaling::per_column(bundle, c_.cols, problem.batch(), Scaling::Target::Safe)) {}

  const Matrices<T>& matrices() const { return c_; }
  bool by_adjoint() const { return (param_.op != Op::None) == param_.left; }

  void load(const Problem& problem, const Status& status) const {
    staging::load(backend_of(problem), view(problem.input<T>(2)), c_,
                  {.scaling = columns_, .status = status});
  }
  void store(const Problem& problem, const Status& status) const {
    staging::store(backend_of(problem), c_, view(problem.output<T>(0)),
                   {.scaling = columns_.inverse(), .status = status});
    finish(problem, status);
  }

 private:
  template <class U>
  Matrices<U> view(const Matrices<U>& matrices) const {
    const Matrices<U> from_the_left = param_.left ? matrices : matrices.adjoint();
    return param_.op == Op::Transpose ? from_the_left.conjugated() : from_the_left;
  }

  HouseholderApplyParam param_;
  Matrices<T> c_;
  Scaling columns_;
};

}  // namespace ladnn::cuda::staging
