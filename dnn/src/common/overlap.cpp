#include "common/overlap.h"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace ladnn {
namespace {

struct Axis {
  int64_t step = 0, size = 1;
};

// Whether the `reach` bytes from offset 0 that `axes` (longest step first) cover meet [low, high).
bool meets(std::span<const Axis> axes, int64_t reach, int64_t low, int64_t high) {
  if (high <= 0 || low >= reach) return false;
  if (axes.empty() || axes[0].step == 0) return true;
  const auto [step, size] = axes[0];
  const int64_t inner = reach - step * (size - 1);
  for (int64_t i = std::max<int64_t>((low - inner) / step, 0); i < size && i * step < high; ++i) {
    if (meets(axes.subspan(1), inner, low - i * step, high - i * step)) return true;
  }
  return false;
}

}  // namespace

bool overlaps(const ConstTensorND& tensor, const void* start, size_t bytes) {
  const TensorLayout& layout = tensor.layout;
  const TensorLayout::Span span = layout.span();
  const auto low = static_cast<int64_t>(reinterpret_cast<uintptr_t>(start) -
                                        reinterpret_cast<uintptr_t>(tensor.ptr) - span.low_byte);
  const auto length = static_cast<int64_t>(bytes);
  if (length == 0 || span.dist_byte() == 0 || low >= span.dist_byte() || low <= -length) {
    return false;
  }
  std::array<Axis, TensorLayout::kMaxNdim> axes;
  const auto element = static_cast<int64_t>(size_in_bytes(layout.dtype));
  for (int i = 0; i < layout.ndim; ++i) {
    if (layout.shape[i] > 1) axes[i] = {std::abs(layout.stride[i]) * element, layout.shape[i]};
  }
  std::sort(axes.begin(), axes.end(), [](Axis a, Axis b) { return a.step > b.step; });
  return meets(axes, span.dist_byte(), low, low + length);
}

}  // namespace ladnn
