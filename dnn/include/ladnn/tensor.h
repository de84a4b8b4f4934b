#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "ladnn/error.h"

namespace ladnn {

enum class DType { Float32, Float64, Complex64, Complex128, Int32, Float16, BFloat16 };

constexpr bool is_complex(DType dtype) {
  return dtype == DType::Complex64 || dtype == DType::Complex128;
}

/// The type of a real part; other types map to themselves.
constexpr DType real_dtype(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
}

/// The type in which an operator computes: Float32 for the 16-bit types.
constexpr DType compute_dtype(DType dtype) {
  return dtype == DType::Float16 || dtype == DType::BFloat16 ? DType::Float32 : dtype;
}

constexpr size_t size_in_bytes(DType dtype) {
  if (dtype != compute_dtype(dtype)) return 2;
  const size_t part = real_dtype(dtype) == DType::Float64 ? 8 : 4;
  return is_complex(dtype) ? 2 * part : part;
}

LADNN_API const char* to_string(DType dtype);

/// A borrowed list of sizes, strides or axes: braces, a vector or a span. For parameters only.
class IndexList : public std::span<const int64_t> {
 public:
  IndexList() = default;
  IndexList(std::initializer_list<int64_t> values) : span(values.begin(), values.size()) {}
  IndexList(const std::vector<int64_t>& values) : span(values) {}
  IndexList(std::span<const int64_t> values) : span(values) {}
};

/// Shape, strides (in elements, of any sign) and element type. Rank 0 is a scalar.
struct LADNN_API TensorLayout {
  static constexpr int kMaxNdim = 8;

  /// The memory that a layout touches, relative to the tensor's pointer; `high` is exclusive.
  struct Span {
    int64_t low_elem = 0, high_elem = 0, low_byte = 0, high_byte = 0;
    int64_t dist_elem() const { return high_elem - low_elem; }
    int64_t dist_byte() const { return high_byte - low_byte; }
  };

  int ndim = 0;
  int64_t shape[kMaxNdim] = {};
  int64_t stride[kMaxNdim] = {};
  DType dtype = DType::Float32;

  TensorLayout() = default;
  /// Contiguous and row-major.
  TensorLayout(IndexList shape, DType dtype);
  TensorLayout(IndexList shape, IndexList stride, DType dtype);

  int64_t total_nr_elems() const;
  /// Whether the elements lie in row-major order with no gaps.
  bool is_contiguous() const;
  Span span() const;
  /// The same data seen with `target`'s shape, by NumPy's rule; repeated axes get stride 0.
  TensorLayout broadcast(IndexList target) const;
  /// Axis i of the result is axis `order[i]` of this layout.
  TensorLayout dimshuffle(IndexList order) const;
  /// Such as `{8,3,4} Float32`; strides are shown unless the layout is contiguous.
  std::string to_string() const;

  bool operator==(const TensorLayout& other) const;
};

/// A view of memory that the caller owns. `ptr` addresses the element whose indices are all 0.
struct TensorND {
  void* ptr = nullptr;
  TensorLayout layout;
};

struct ConstTensorND {
  const void* ptr = nullptr;
  TensorLayout layout;

  ConstTensorND() = default;
  ConstTensorND(const void* ptr, const TensorLayout& layout) : ptr(ptr), layout(layout) {}
  ConstTensorND(const TensorND& tensor) : ptr(tensor.ptr), layout(tensor.layout) {}
};

/// Scratch memory for one call, at any alignment and with any content.
struct Workspace {
  void* ptr = nullptr;
  size_t size = 0;
};

}  // namespace ladnn
