// Reflectors as matrix products. A group of them is I - V T V^H, where (I + D U) T = D with
// D = diag(tau) and U the part of V^H V above its diagonal.
#pragma once

#include "common/plan.h"
#include "cuda/product.h"
#include "ladnn/oprs/triangular_solve.h"

namespace ladnn::cuda::spectral {

template <class T>
class ReflectorGroups {
 public:
  /// Each matrix has `groups` of `width`. They, or their adjoints, meet up to `columns` columns.
  /// `distinct` is the batch, with length 1 on the axes along which matrices share their groups.
  ReflectorGroups(const Problem& problem, WorkspaceBundle& bundle, const Batch& distinct, int width,
                  int64_t groups, int64_t columns, bool adjoint);

  /// Finds every group's T at once. `v` is column-major, with whole groups of whole reflectors and
  /// no gap between matrices. Its columns past the end of `tau` count for nothing.
  void prepare(const Matrices<T>& v, const Matrices<T>& tau) const;
  /// Multiplies c by a group, whose reflectors `v` may leave out the rows of zeros at their top.
  void apply(int64_t group, const Matrices<T>& v, const Matrices<T>& c) const;

 private:
  const Problem& problem_;
  int width_;
  int64_t groups_;
  bool adjoint_;
  Batch distinct_, all_groups_;
  /// V^H c, and T times that.
  Matrices<T> products_, multiples_;
  Matrices<T> grams_, diagonals_, t_;
  Multiplier<T> multiply_;
  Nested<TriangularSolve> solve_;
};

}  // namespace ladnn::cuda::spectral
