// How the links of a chain find their work and wait for one another.
#pragma once

#include "cuda/blocked/chain.h"
#include "cuda/cluster.cuh"
#include "cuda/window.cuh"

namespace ladnn::cuda::blocked {

/// The next link, for a block that is one warp.
LADNN_DEVICE int draw_for_warp(Links links) {
  return shuffle(lane_index() == 0 ? static_cast<int>(atomicAdd(links.drawn, 1)) : 0, 0);
}

LADNN_PORTABLE int64_t triangle(int64_t side) { return side * (side + 1) / 2; }

/// Where a link lies if `count` matrices each have columns of `side`, `side` - 1, ... 1 links, and
/// all pass through a column together.
struct PlaceInTriangle {
  /// Of the column: its links in each matrix, and this one's index among those of all matrices.
  int height, index;

  LADNN_DEVICE PlaceInTriangle(int link, int count, int side) {
    const int64_t later = triangle(side) - 1 - link / count;
    height = static_cast<int>(std::sqrt(static_cast<double>(8 * later + 1)) + 1) / 2;
    index = link - static_cast<int>(triangle(side) - triangle(height)) * count;
  }
};

/// Belongs in a loop that waits for a count. A link that is still `steps` from its turn sleeps,
/// since its reads would hold up the links whose turn it is.
LADNN_DEVICE void wait_a_moment([[maybe_unused]] int steps) {
#ifdef __CUDA_ARCH__
  constexpr int kNanosecondsForStep = 500, kMostSteps = 8;
  if (steps > 1) __nanosleep(kNanosecondsForStep * smaller(steps, kMostSteps));
#endif
  let_others_run();
}

/// The block waits until `count` has reached `wanted`.
LADNN_DEVICE void await_count(const uint32_t* count, int wanted) {
  while (thread_index() == 0) {
    const int missing = wanted - static_cast<int>(load_acquire(count));
    if (missing <= 0) break;
    wait_a_moment(missing);
  }
  sync_block();
}

/// Adds one to `count` once the block's stores can be seen.
LADNN_DEVICE void raise_count(uint32_t* count) {
  sync_block();
  if (thread_index() == 0) add_release(count, 1);
}

}  // namespace ladnn::cuda::blocked
