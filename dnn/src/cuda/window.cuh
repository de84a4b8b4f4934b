#pragma once

#include "common/matrices.h"
#include "cuda/warp.cuh"

namespace ladnn::cuda {

LADNN_PORTABLE int smaller(int a, int b) { return a < b ? a : b; }

/// A rectangle of one matrix of a batch.
template <class T>
struct Window {
  T* data;
  int rows, cols;
  int64_t row_stride, col_stride;
  bool conjugate;

  /// The entry as it is stored: the caller applies `conjugate`.
  LADNN_DEVICE T& operator()(int row, int col) const {
    return data[row * row_stride + col * col_stride];
  }
  template <std::same_as<const T> Constant>
  LADNN_DEVICE operator Window<Constant>() const {
    return {data, rows, cols, row_stride, col_stride, conjugate};
  }

  /// Clipped to this window.
  LADNN_DEVICE Window block(int row, int col, int height, int width) const {
    return {data + (row * row_stride + col * col_stride),
            smaller(height, rows - row),
            smaller(width, cols - col),
            row_stride,
            col_stride,
            conjugate};
  }
  LADNN_DEVICE Window transposed() const {
    return {data, cols, rows, col_stride, row_stride, conjugate};
  }
  LADNN_DEVICE Window conjugated() const {
    return {data, rows, cols, row_stride, col_stride, !conjugate};
  }
  LADNN_DEVICE Window upside_down() const {
    return {data + (rows - 1) * row_stride, rows, cols, -row_stride, col_stride, conjugate};
  }
  /// Both axes reversed, which makes an upper triangle a lower one.
  LADNN_DEVICE Window rotated() const {
    return upside_down().transposed().upside_down().transposed();
  }
  LADNN_DEVICE bool is_column_major() const {
    return (col_stride < 0 ? -col_stride : col_stride) >
           (row_stride < 0 ? -row_stride : row_stride);
  }
};

/// All of matrix `index`, whose sides must fit an int.
template <class T>
LADNN_DEVICE Window<T> whole(const Matrices<T>& view, int index) {
  return {view.at(index),
          static_cast<int>(view.rows),
          static_cast<int>(view.cols),
          view.row_stride,
          view.col_stride,
          view.conjugate};
}

}  // namespace ladnn::cuda
