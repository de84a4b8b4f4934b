// The view through which algorithms see every argument: a strided batch of matrices.
#pragma once

#include <cstdint>

#include "common/portable.h"
#include "ladnn/operator.h"

namespace ladnn {

/// Maps a position in the broadcast batch to an offset in elements. The operands of one problem
/// share the shape, and have at least one axis.
struct Batch {
  static constexpr int kMaxNdim = TensorLayout::kMaxNdim - 2;

  int ndim = 1;
  int64_t shape[kMaxNdim] = {1};
  int64_t stride[kMaxNdim] = {};

  LADNN_PORTABLE int64_t size() const {
    int64_t count = shape[0];
    LADNN_NO_UNROLL
    for (int i = 1; i < ndim; ++i) count *= shape[i];
    return count;
  }

  LADNN_PORTABLE int64_t offset(int64_t index) const {
    if (ndim == 1) return index * stride[0];
    int64_t total = 0;
    // Fixed indices let a kernel read the axes of a copied view straight from its parameters.
    LADNN_UNROLL
    for (int i = kMaxNdim - 1; i > 0; --i) {
      if (i >= ndim) continue;
      const int64_t outer = divide(index, shape[i]);
      total += (index - outer * shape[i]) * stride[i];
      index = outer;
    }
    return total + index * stride[0];
  }

  /// A kernel gets at most `kLargestPiece` matrices, so 32 bits serve it.
  static LADNN_PORTABLE int64_t divide(int64_t index, int64_t size) {
#ifdef __CUDA_ARCH__
    return static_cast<uint32_t>(index) / static_cast<uint32_t>(size);
#else
    return index / size;
#endif
  }

  /// The same shape with items `step` elements apart, in order.
  Batch packed(int64_t step) const {
    Batch result = *this;
    for (int i = ndim - 1; i >= 0; step *= shape[i--]) result.stride[i] = step;
    return result;
  }

  /// Each item once: axes of stride 0 shrink to size 1.
  Batch distinct() const {
    Batch result = *this;
    for (int i = 0; i < ndim; ++i) result.shape[i] = stride[i] == 0 ? 1 : shape[i];
    return result;
  }

  /// Undoes `distinct`: repeats the items along the axes where `target` is longer.
  Batch broadcast_to(const Batch& target) const {
    Batch result = target;
    for (int i = 0; i < ndim; ++i) result.stride[i] = shape[i] == target.shape[i] ? stride[i] : 0;
    return result;
  }
};

/// How floats lie in memory: as they are, or in 16 bits (`common/half.h`).
enum class Storage : int8_t { Native, Float16, BFloat16 };

constexpr Storage storage_of(DType dtype) {
  if (dtype == DType::Float16) return Storage::Float16;
  return dtype == DType::BFloat16 ? Storage::BFloat16 : Storage::Native;
}

/// A vector is one row, a scalar is 1 x 1, and an unused argument is 0 x 0 with null data.
/// Data is also null while planning, and for an `info` that the caller does not want.
template <class T>
struct Matrices {
  T* data = nullptr;
  int64_t rows = 0, cols = 0, row_stride = 0, col_stride = 0;
  /// Loads and stores conjugate. Never set on what a caller passed, only by the methods below.
  bool conjugate = false;
  /// `Native`, unless the algorithm `converts`. It must then reach the data through `halves`.
  Storage storage = Storage::Native;
  Batch batch = {};

  /// Contiguous matrices with `like`'s batch shape.
  static Matrices row_major(T* data, int64_t rows, int64_t cols, const Batch& like) {
    return {data, rows, cols, cols, 1, false, Storage::Native, like.packed(rows * cols)};
  }
  static Matrices column_major(T* data, int64_t rows, int64_t cols, const Batch& like) {
    return {data, rows, cols, 1, rows, false, Storage::Native, like.packed(rows * cols)};
  }

  /// The first element of matrix `index`.
  LADNN_PORTABLE T* at(int64_t index) const { return data + batch.offset(index); }
  LADNN_PORTABLE int64_t offset(int64_t row, int64_t col) const {
    return row * row_stride + col * col_stride;
  }

  /// Whether the matrices, row-major or column-major, follow one another with no gaps.
  LADNN_PORTABLE bool is_packed() const {
    return batch.ndim == 1 && batch.stride[0] == rows * cols &&
           ((col_stride == 1 && row_stride == cols) || (row_stride == 1 && col_stride == rows));
  }

  template <class U>
  Matrices<U> as() const {
    return {static_cast<U*>(data), rows, cols, row_stride, col_stride, conjugate, storage, batch};
  }
  LADNN_PORTABLE Matrices transposed() const {
    return {data, cols, rows, col_stride, row_stride, conjugate, storage, batch};
  }
  Matrices conjugated() const {
    return {data, rows, cols, row_stride, col_stride, !conjugate, storage, batch};
  }
  Matrices adjoint() const { return transposed().conjugated(); }
  Matrices apply(Op op) const {
    if (op == Op::None) return *this;
    return op == Op::Transpose ? transposed() : adjoint();
  }
  Matrices with_batch(const Batch& other) const {
    return {data, rows, cols, row_stride, col_stride, conjugate, storage, other};
  }
};

}  // namespace ladnn
