#include "support/host_tensor.h"

#include "support/half.h"

namespace ladnn::test {
namespace {

// Where one matrix of a tensor lies, in elements.
struct Place {
  Place(const TensorLayout& layout, int rank, int64_t index) {
    const int last = layout.ndim - 1;
    if (rank >= 1) cols = layout.shape[last], col_stride = layout.stride[last];
    if (rank == 2) rows = layout.shape[last - 1], row_stride = layout.stride[last - 1];
    for (int axis = last - rank; axis >= 0; --axis) {
      first += index % layout.shape[axis] * layout.stride[axis];
      index /= layout.shape[axis];
    }
  }

  // Calls `f(row, col, element)`, where the element has the type that `dtype` names.
  template <class F>
  void for_each(void* data, DType dtype, F f) const {
    const auto walk = [&](auto* typed) {
      for (int64_t i = 0; i < rows; ++i) {
        for (int64_t j = 0; j < cols; ++j) f(i, j, typed[first + i * row_stride + j * col_stride]);
      }
    };
    if (dtype == DType::Float32) walk(static_cast<float*>(data));
    if (dtype == DType::Float64) walk(static_cast<double*>(data));
    if (dtype == DType::Complex64) walk(static_cast<std::complex<float>*>(data));
    if (dtype == DType::Complex128) walk(static_cast<std::complex<double>*>(data));
    if (is_half(dtype)) walk(static_cast<uint16_t*>(data));
    if (dtype == DType::Int32) walk(static_cast<int32_t*>(data));
  }

  int64_t first = 0, rows = 1, cols = 1, row_stride = 0, col_stride = 0;
};

TensorLayout stacked(const std::vector<Matrix>& matrices, DType dtype, int rank) {
  const Matrix& first = matrices.at(0);
  if (rank == 1) return {{std::ssize(matrices), first.cols()}, dtype};
  return {{std::ssize(matrices), first.rows(), first.cols()}, dtype};
}

}  // namespace

HostTensor::HostTensor(const TensorLayout& layout)
    : layout_(layout), bytes_(layout.span().dist_byte(), 0xff) {}

HostTensor::HostTensor(const std::vector<Matrix>& matrices, DType dtype, int rank)
    : HostTensor(stacked(matrices, dtype, rank)) {
  for (int64_t i = 0; i < std::ssize(matrices); ++i) write_matrix(view(), rank, i, matrices[i]);
}

std::vector<ConstTensorND> views_of(const HostTensors& tensors) {
  std::vector<ConstTensorND> views(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) views[i] = tensors[i].view();
  return views;
}

std::vector<TensorLayout> layouts_of(const HostTensors& tensors) {
  std::vector<TensorLayout> layouts(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) layouts[i] = tensors[i].layout();
  return layouts;
}

int64_t batch_size(const TensorLayout& layout, int rank) {
  int64_t count = 1;
  for (int axis = 0; axis < layout.ndim - rank; ++axis) count *= layout.shape[axis];
  return count;
}

Matrix read_matrix(const ConstTensorND& tensor, int rank, int64_t index) {
  const Place place(tensor.layout, rank, index);
  Matrix matrix(place.rows, place.cols);
  place.for_each(const_cast<void*>(tensor.ptr), tensor.layout.dtype,
                 [&]<class T>(int64_t i, int64_t j, T value) {
                   if constexpr (std::is_same_v<T, uint16_t>) {
                     matrix(i, j) = decode_half(value, tensor.layout.dtype);
                   } else {
                     matrix(i, j) = Scalar(value);
                   }
                 });
  return matrix;
}

void write_matrix(const TensorND& tensor, int rank, int64_t index, const Matrix& matrix) {
  Place(tensor.layout, rank, index)
      .for_each(tensor.ptr, tensor.layout.dtype, [&]<class T>(int64_t i, int64_t j, T& element) {
        if constexpr (std::is_same_v<T, uint16_t>) {
          element = encode_half(matrix(i, j).real(), tensor.layout.dtype);
        } else if constexpr (std::is_arithmetic_v<T>) {
          element = static_cast<T>(matrix(i, j).real());
        } else {
          element = T(matrix(i, j));
        }
      });
}

}  // namespace ladnn::test
