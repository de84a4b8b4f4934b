#include "ladnn/tensor.h"

#include <algorithm>

#include "common/check.h"

namespace ladnn {
namespace {

std::string braced(std::span<const int64_t> values) {
  std::string text = "{";
  for (const int64_t value : values) text += (text.size() > 1 ? "," : "") + std::to_string(value);
  return text + "}";
}

void check_rank(IndexList shape) {
  if (shape.size() > TensorLayout::kMaxNdim) {
    fail("TensorLayout: shape must have at most 8 axes, got ", braced(shape));
  }
}

void check_layout(const TensorLayout& layout) {
  if (const char* rule = broken_rule(layout)) {
    fail("TensorLayout: a layout ", rule, ", got ", layout.to_string());
  }
}

// Wraps on overflow, which `broken_rule` then reports.
int64_t wrapping_product(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

}  // namespace

const char* broken_rule(const TensorLayout& layout) {
  if (layout.ndim < 0 || layout.ndim > TensorLayout::kMaxNdim) return "must have 0 to 8 axes";
  if (layout.dtype < DType::Float32 || layout.dtype > DType::BFloat16)
    return "must have a known type";
  const auto element = static_cast<int64_t>(size_in_bytes(layout.dtype));
  int64_t bytes = element, reach = element;
  bool overflows = false;
  for (int i = 0; i < layout.ndim; ++i) {
    if (layout.shape[i] < 0) return "must have no negative size";
    if (layout.shape[i] <= 1) continue;
    int64_t step = 0;
    overflows |= __builtin_mul_overflow(bytes, layout.shape[i], &bytes);
    overflows |= __builtin_mul_overflow(layout.stride[i], layout.shape[i] - 1, &step);
    overflows |= __builtin_mul_overflow(step, step < 0 ? -element : element, &step);
    overflows |= __builtin_add_overflow(reach, step, &reach);
  }
  return overflows ? "must have a size in bytes that does not overflow 63 bits" : nullptr;
}

const char* to_string(DType dtype) {
  constexpr std::array kNames{"Float32", "Float64", "Complex64", "Complex128",
                              "Int32",   "Float16", "BFloat16"};
  const auto index = static_cast<size_t>(dtype);
  return index < kNames.size() ? kNames[index] : "(unknown type)";
}

TensorLayout::TensorLayout(IndexList shape, DType dtype)
    : ndim(static_cast<int>(shape.size())), dtype(dtype) {
  check_rank(shape);
  int64_t step = 1;
  for (int i = ndim - 1; i >= 0; --i) {
    this->shape[i] = shape[i];
    stride[i] = step;
    step = wrapping_product(step, std::max<int64_t>(shape[i], 1));
  }
  check_layout(*this);
}

TensorLayout::TensorLayout(IndexList shape, IndexList stride, DType dtype)
    : TensorLayout(shape, dtype) {
  if (stride.size() != shape.size()) {
    fail("TensorLayout: stride must have an entry for each axis of ", braced(shape), ", got ",
         braced(stride));
  }
  std::copy(stride.begin(), stride.end(), this->stride);
  check_layout(*this);
}

int64_t TensorLayout::total_nr_elems() const {
  int64_t count = 1;
  for (int i = 0; i < ndim; ++i) count = wrapping_product(count, shape[i]);
  return count;
}

bool TensorLayout::is_contiguous() const {
  int64_t step = 1;
  bool packed = true;
  for (int i = ndim - 1; i >= 0; --i) {
    packed &= shape[i] == 1 || stride[i] == step;
    step = wrapping_product(step, shape[i]);
  }
  return packed || step == 0;
}

TensorLayout::Span TensorLayout::span() const {
  if (total_nr_elems() == 0) return {};
  int64_t low = 0, high = 1;
  for (int i = 0; i < ndim; ++i) (stride[i] < 0 ? low : high) += stride[i] * (shape[i] - 1);
  const auto element = static_cast<int64_t>(size_in_bytes(dtype));
  return {low, high, low * element, high * element};
}

TensorLayout TensorLayout::broadcast(IndexList target) const {
  TensorLayout result(target, dtype);
  const int added = result.ndim - ndim;
  bool fits = added >= 0;
  for (int i = 0; fits && i < result.ndim; ++i) {
    const int64_t own = i < added ? 1 : shape[i - added];
    fits = own == target[i] || own == 1;
    result.stride[i] = i >= added && own == target[i] ? stride[i - added] : 0;
  }
  if (!fits) fail("TensorLayout: cannot broadcast ", to_string(), " to ", braced(target));
  return result;
}

TensorLayout TensorLayout::dimshuffle(IndexList order) const {
  constexpr int64_t kAxes[kMaxNdim] = {0, 1, 2, 3, 4, 5, 6, 7};
  if (!std::is_permutation(order.begin(), order.end(), kAxes, kAxes + ndim)) {
    fail("TensorLayout: dimshuffle must name each axis of ", to_string(), " once, got ",
         braced(order));
  }
  TensorLayout result = *this;
  for (int i = 0; i < ndim; ++i) {
    result.shape[i] = shape[order[i]];
    result.stride[i] = stride[order[i]];
  }
  return result;
}

std::string TensorLayout::to_string() const {
  if (ndim < 0 || ndim > kMaxNdim) return "a layout of " + std::to_string(ndim) + " axes";
  const auto rank = static_cast<size_t>(ndim);
  const std::string strides = is_contiguous() ? "" : " stride " + braced({stride, rank});
  return braced({shape, rank}) + strides + " " + ladnn::to_string(dtype);
}

bool TensorLayout::operator==(const TensorLayout& other) const {
  return ndim == other.ndim && dtype == other.dtype &&
         std::equal(shape, shape + ndim, other.shape) &&
         std::equal(stride, stride + ndim, other.stride);
}

}  // namespace ladnn
