// For kernels that give each item, such as a matrix or a column, a warp of its own.
#pragma once

#include "cuda/launch.cuh"
#include "cuda/warp.cuh"

namespace ladnn::cuda::staging {

inline constexpr int kWarpsPerBlock = 4;

inline Grid warp_grid(int64_t warps) {
  return {ceil_div(warps, kWarpsPerBlock), kWarpsPerBlock * kWarpSize};
}
LADNN_DEVICE int64_t warp_in_grid() {
  return int64_t{block_index()} * kWarpsPerBlock + warp_index();
}

/// The first index in [first, end) whose `size` is at least `share` of the largest, or `first` if
/// all are NaN. Every thread of the warp gets it.
template <class R, class Size>
LADNN_DEVICE int64_t first_large(int64_t first, int64_t end, R share, Size size) {
  R largest = 0;
  for (int64_t i = first + lane_index(); i < end; i += kWarpSize) {
    largest = lanes::max(largest, size(i));
  }
  const R enough = share * reduce(largest, [](R a, R b) { return lanes::max(a, b); });
  for (int64_t start = first; start < end; start += kWarpSize) {
    const int64_t i = start + lane_index();
    const int back = warp_max(i < end && size(i) >= enough ? kWarpSize - lane_index() : 0);
    if (back > 0) return start + kWarpSize - back;
  }
  return first;
}

}  // namespace ladnn::cuda::staging
