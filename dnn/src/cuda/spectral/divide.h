// The eigenvalues of tridiagonal matrices, or the singular values of bidiagonal ones, and their
// vectors, by divide and conquer. The launches depend on nothing but the sizes.
#pragma once

#include "cuda/spectral/bisection.h"
#include "cuda/staging/status.h"

namespace ladnn::cuda::spectral {

template <class R>
class DivideAndConquer {
 public:
  /// The order is `problem.min_side()`, and over 32.
  DivideAndConquer(const Problem& problem, WorkspaceBundle& bundle, Form form, Wanted wanted,
                   bool batch_invariant);

  /// Writes the wanted values of each matrix in order. Their vectors go to the first n rows of
  /// their views; a tridiagonal matrix has only `right`. A few values alone may come by bisection.
  void run(Band<R> band, R* values, const Matrices<R>& right, const Matrices<R>& left,
           const staging::Status& status) const;

 private:
  template <bool kSingular>
  class Launcher;

  const CudaBackend& backend_;
  bool singular_, may_bisect_;
  Wanted wanted_;
  int n_, sides_;
  int64_t count_, tuned_count_;
  /// For each matrix: the factor that brings its band to about 1, and the one that undoes it.
  R* scales_;
  /// The arrays of a `MergeState`.
  R *poles_, *roots_, *rows_, *columns_, *privates_;
  /// The index that holds each wanted value.
  int32_t* order_;
  /// The merges write to these in turn, and the last reads the first. Each has the right vectors of
  /// all matrices, then the left; a vector has only the rows of its node.
  R* vectors_[2];
};

/// The real parts of `matrices`.
template <class T>
Matrices<lanes::Real<T>> real_parts(const Matrices<T>& matrices) {
  constexpr int64_t kParts = lanes::kIsComplex<T> ? 2 : 1;
  Batch batch = matrices.batch;
  for (int64_t& stride : batch.stride) stride *= kParts;
  return {reinterpret_cast<lanes::Real<T>*>(matrices.data),
          matrices.rows,
          matrices.cols,
          matrices.row_stride * kParts,
          matrices.col_stride * kParts,
          false,
          Storage::Native,
          batch};
}

}  // namespace ladnn::cuda::spectral
