// The arguments of HouseholderProduct and HouseholderApply, packed column-major.
#pragma once

#include "cuda/staging/copy.h"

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
         {.part = Part::lower(), .diagonal = Diagonal::Ones, .status = status});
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
      : task_(task_of<HouseholderApply, T>(problem)),
        c_(take_column_major<T>(bundle, problem.rows(), task_.columns.out.cols, problem.batch())),
        columns_(Scaling::per_column(bundle, c_.cols, problem.batch(), Scaling::Target::Safe)) {}

  const Matrices<T>& matrices() const { return c_; }
  bool by_adjoint() const { return task_.adjoint; }

  void load(const Problem& problem, const Status& status) const {
    staging::load(backend_of(problem), task_.columns.in, c_,
                  {.scaling = columns_, .status = status});
  }
  void store(const Problem& problem, const Status& status) const {
    staging::store(backend_of(problem), c_, task_.columns.out,
                   {.scaling = columns_.inverse(), .status = status});
    finish(problem, status);
  }

 private:
  ReflectTask<T> task_;
  Matrices<T> c_;
  Scaling columns_;
};

}  // namespace ladnn::cuda::staging
