// One position of a call's batch: its matrices in extended precision.
#pragma once

#include "support/host_tensor.h"
#include "support/operation.h"

namespace ladnn::test {

struct Item {
  /// From tensors in host memory. `outputs` may leave out `info`, or give it a null pointer.
  Item(const Operation& operation, std::span<const ConstTensorND> inputs,
       std::span<const ConstTensorND> outputs, int64_t index);

  /// The matrix that the operator factors or solves with: a triangle mirrored or given its unit
  /// diagonal, or the product of given factors, before any `op`.
  Matrix matrix() const;
  /// The size that a solve's or a factorisation's bound is proportional to.
  Real size() const { return static_cast<Real>(in[0].max_side()); }
  /// Below the smallest normal number, rounding errors stop shrinking.
  Real floored(Real norm) const { return norm == 0 ? 0 : std::max(norm, limits.tiny); }

  const Operation& operation;
  DType dtype;
  Limits limits;
  /// Whatever the operator must not read is zero. An unused output is 0 x 0; `info` is not listed.
  std::vector<Matrix> in, out;
  int32_t info = kInfoSuccess;
};

/// The number of matrices in a call with these outputs.
int64_t batch_size(const Operation& operation, std::span<const ConstTensorND> outputs);

/// Sets every real and imaginary part that the operator must not read.
void overwrite_unread(const Operation& operation, std::vector<Matrix>& inputs, Real value);

/// The Hermitian matrix of which one triangle is given and the other is zero.
Matrix mirrored(const Matrix& triangle);

}  // namespace ladnn::test
