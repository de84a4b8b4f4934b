#include "support/item.h"

#include "support/factor.h"

namespace ladnn::test {
namespace {

int rank_of(const Argument& argument) { return static_cast<int>(argument.axes.size()); }

// The output whose leading axes are the whole batch.
size_t first_used_output(const Signature& signature) { return signature.outputs[0].used ? 0 : 1; }

bool reads_upper(const Operation& operation) {
  if (operation.is<Eigh>()) return operation.param<Eigh>().upper;
  if (operation.is<GeneralizedEigh>()) return operation.param<GeneralizedEigh>().upper;
  if (operation.is<HermitianFunction>()) return operation.param<HermitianFunction>().upper;
  if (operation.is<Cholesky>()) return operation.param<Cholesky>().upper;
  if (operation.is<CholeskySolve>()) return operation.param<CholeskySolve>().upper;
  return operation.param<TriangularSolve>().upper;
}

bool is_hermitian(const Operation& operation) {
  return operation.is<Eigh, GeneralizedEigh, HermitianFunction, Cholesky>();
}

bool has_unit_diagonal(const Operation& operation) {
  return operation.is<TriangularSolve>() && operation.param<TriangularSolve>().unit_diagonal;
}

template <class Unread>
void overwrite_where(Matrix& a, Real value, Unread unread) {
  for (int64_t i = 0; i < a.rows(); ++i) {
    for (int64_t j = 0; j < a.cols(); ++j) {
      if (unread(i, j)) a(i, j) = {value, value};
    }
  }
}

}  // namespace

Item::Item(const Operation& operation, std::span<const ConstTensorND> inputs,
           std::span<const ConstTensorND> outputs, int64_t index)
    : operation(operation), dtype(inputs[0].layout.dtype), limits(limits_of(dtype)) {
  const Signature& signature = operation.signature();
  const size_t used = first_used_output(signature);
  const TensorLayout& whole = outputs[used].layout;
  const int batch_ndim = whole.ndim - rank_of(signature.outputs[used]);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const int rank = rank_of(signature.inputs[i]);
    const TensorLayout& own = inputs[i].layout;
    std::vector<int64_t> shape(whole.shape, whole.shape + batch_ndim);
    shape.insert(shape.end(), own.shape + own.ndim - rank, own.shape + own.ndim);
    in.push_back(signature.inputs[i].used
                     ? read_matrix({inputs[i].ptr, own.broadcast(shape)}, rank, index)
                     : Matrix());
  }
  overwrite_unread(operation, in, 0);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Argument& argument = signature.outputs[i];
    if (argument.name != kInfoArgument.name) {
      out.push_back(argument.used ? read_matrix(outputs[i], rank_of(argument), index) : Matrix());
    } else if (outputs[i].ptr) {
      info = static_cast<const int32_t*>(outputs[i].ptr)[index];
    }
  }
}

Matrix Item::matrix() const {
  const Matrix& a = in[0];
  if (is_hermitian(operation)) return mirrored(a);
  if (operation.is<LUSolve>()) return PackedLU{a, in[1]}.product();
  if (operation.is<CholeskySolve>()) {
    return reads_upper(operation) ? a.adjoint() * a : a * a.adjoint();
  }
  return has_unit_diagonal(operation) ? a.with_unit_diagonal() : a;
}

int64_t batch_size(const Operation& operation, std::span<const ConstTensorND> outputs) {
  const size_t used = first_used_output(operation.signature());
  return batch_size(outputs[used].layout, rank_of(operation.signature().outputs[used]));
}

void overwrite_unread(const Operation& operation, std::vector<Matrix>& inputs, Real value) {
  Matrix& a = inputs[0];
  const auto overwrite_triangle = [&](Matrix& input) {
    const bool upper = reads_upper(operation), unit = has_unit_diagonal(operation);
    overwrite_where(input, value,
                    [&](int64_t i, int64_t j) { return i == j ? unit : (i > j) == upper; });
  };
  if (operation.is<CholeskySolve, TriangularSolve>()) overwrite_triangle(a);
  if (is_hermitian(operation)) {
    for (Matrix& input : inputs) {
      overwrite_triangle(input);
      for (int64_t i = 0; i < input.rows(); ++i) input(i, i).imag(value);
    }
  }
  if (operation.is<HouseholderProduct, HouseholderApply>()) {
    overwrite_where(a, value,
                    [&](int64_t i, int64_t j) { return i <= j || j >= inputs[1].cols(); });
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (operation.signature().inputs[i].used) continue;
    for (Scalar& z : inputs[i].values()) z = {value, value};
  }
}

Matrix mirrored(const Matrix& triangle) {
  Matrix full = triangle + triangle.adjoint();
  for (int64_t i = 0; i < full.rows(); ++i) full(i, i) = triangle(i, i).real();
  return full;
}

}  // namespace ladnn::test
