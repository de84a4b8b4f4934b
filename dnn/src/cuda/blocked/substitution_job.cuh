// What the substitution kernels get. An upper triangle is swept as the lower one of the rotated
// matrix.
#pragma once

#include "cuda/blocked/common.h"
#include "cuda/blocked/tile.cuh"
#include "cuda/staging/status.cuh"

namespace ladnn::cuda::blocked {

/// One triangle, seen as a lower one.
template <class T>
struct Sweep {
  Window<const T> lower;
  bool backward, unit, is_first, is_last;

  template <class U>
  LADNN_DEVICE Window<U> oriented(Window<U> columns) const {
    return backward ? columns.upside_down() : columns;
  }
  LADNN_DEVICE int actual_row(int row) const { return backward ? lower.rows - 1 - row : row; }
  /// The short block comes first, where it has no sum to make.
  LADNN_DEVICE int height_at(int first) const {
    return first == 0 ? (lower.rows - 1) % kTile + 1 : kTile;
  }
};

template <class T>
struct Job {
  SubstitutionTask<T> task;
  const int32_t* orders;
  /// Where slabs are solved: the output, unless its rows are still to be moved.
  Matrices<T> work;
  uint32_t* ranks;
  int blocks_per_matrix;

  LADNN_DEVICE const int32_t* order(int matrix, bool last) const {
    return orders && task.swaps_last == last ? orders + matrix * task.src.rows : nullptr;
  }

  LADNN_PORTABLE int sweeps() const {
    return task.lower != Triangle::Absent && task.upper != Triangle::Absent ? 2 : 1;
  }
  LADNN_DEVICE Sweep<T> sweep(int matrix, int index) const {
    const bool backward = index > 0 || task.lower == Triangle::Absent;
    Window<const T> a = whole(task.src, matrix);
    if (backward) a = (task.mirrored ? a.transposed().conjugated() : a).rotated();
    return {a, backward, (backward ? task.upper : task.lower) == Triangle::Unit, index == 0,
            index + 1 == sweeps()};
  }
  template <class F>
  LADNN_DEVICE void for_each_sweep(int matrix, F f) const {
    LADNN_NO_UNROLL
    for (int index = 0; index < sweeps(); ++index) f(sweep(matrix, index));
  }
};

}  // namespace ladnn::cuda::blocked
