// Tensors in host memory, and their matrices.
#pragma once

#include "support/matrix.h"

namespace ladnn::test {

/// Owns the memory that a layout spans. Every byte starts as 0xff, which reads as NaN.
class HostTensor {
 public:
  explicit HostTensor(const TensorLayout& layout);
  /// Shape (matrices.size(), rows, cols), or without the rows for `rank` 1.
  HostTensor(const std::vector<Matrix>& matrices, DType dtype, int rank = 2);

  const TensorLayout& layout() const { return layout_; }
  std::span<unsigned char> bytes() { return bytes_; }
  std::span<const unsigned char> bytes() const { return bytes_; }
  TensorND view() { return {bytes_.data() - layout_.span().low_byte, layout_}; }
  ConstTensorND view() const { return {bytes_.data() - layout_.span().low_byte, layout_}; }

 private:
  TensorLayout layout_;
  std::vector<unsigned char> bytes_;
};

using HostTensors = std::vector<HostTensor>;

std::vector<ConstTensorND> views_of(const HostTensors& tensors);
std::vector<TensorLayout> layouts_of(const HostTensors& tensors);

// The last `rank` axes are the matrix, and `index` counts through the others in row-major order.
int64_t batch_size(const TensorLayout& layout, int rank);
Matrix read_matrix(const ConstTensorND& tensor, int rank, int64_t index);
/// Rounds to the tensor's type; a real type drops the imaginary parts.
void write_matrix(const TensorND& tensor, int rank, int64_t index, const Matrix& matrix);

}  // namespace ladnn::test
