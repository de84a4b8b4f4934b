// The arguments of HouseholderProduct and HouseholderApply, packed column-major.
#pragma once

#include <algorithm>

#include "cuda/staging/copy.h"

namespace ladnn::cuda::staging {

/// Each reflector is a whole column, with its zeros and its one.
template <class T>
class Reflectors {
 public:
  int64_t k;
  /// The copies, and the same with one for each matrix of the batch.
  Matrices<T> kept, v;
  Matrices<T> tau;

  /// Columns past the k reflectors are those of the identity. `copies` is the batch, with length 1
  /// on the axes along which matrices share a copy; by default, wherever the input is broadcast.
  Reflectors(const Problem& problem, WorkspaceBundle& bundle, int64_t cols, const Batch& copies)
      : k(problem.input(1).cols),
        kept(take_column_major<T>(bundle, problem.rows(), cols, copies)),
        v(kept.with_batch(kept.batch.broadcast_to(problem.batch()))),
        tau(take_row_major<T>(bundle, 1, k, problem.batch())),
        shared_(copies.size() < problem.batch_size() ? Status(bundle, copies) : Status()) {}
  Reflectors(const Problem& problem, WorkspaceBundle& bundle, int64_t cols)
      : Reflectors(problem, bundle, cols, problem.input(0).batch.distinct()) {}

  void load(const Problem& problem, const Status& status) const {
    shared_.clear(backend_of(problem));
    copy(backend_of(problem), for_each_copy(first_columns(problem.input<T>(0), k)), kept,
         {.part = Part::lower(),
          .diagonal = Diagonal::Ones,
          .status = shared_.ranks ? shared_ : status});
    copy(backend_of(problem), problem.input<T>(1), tau, {.status = status});
  }

  /// The first of the matrices that share each copy.
  template <class U>
  Matrices<U> for_each_copy(Matrices<U> matrices) const {
    std::ranges::copy(kept.batch.shape, matrices.batch.shape);
    return matrices;
  }

  Verdict verdict() const { return {.shared = shared_}; }

 private:
  Status shared_;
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
  void store(const Problem& problem, const Status& status, const Verdict& verdict) const {
    staging::store(backend_of(problem), c_, task_.columns.out,
                   {.scaling = columns_.inverse(), .status = status});
    finish(problem, status, verdict);
  }

 private:
  ReflectTask<T> task_;
  Matrices<T> c_;
  Scaling columns_;
};

}  // namespace ladnn::cuda::staging
