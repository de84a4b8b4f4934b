// What the algorithms for matrices past 32 x 32 share on the host.
#pragma once

#include "cuda/blocked/crossovers.h"
#include "cuda/launch.cuh"
#include "cuda/own_algorithms.h"
#include "cuda/staging/status.h"

namespace ladnn::cuda::blocked {

using staging::Fault;
using staging::Status;

/// No kernel here looks at the batch size.
inline constexpr Attribute kAttributes = Attribute::CAPTURABLE | Attribute::BATCH_INVARIANT;

inline const char* decline_small(const Problem& problem) {
  return problem.max_side() <= crossovers::kLargestSmallSide ? "it takes sides past 32" : nullptr;
}

inline const char* decline_outside(const Problem& problem, int64_t largest, const char* too_large) {
  return problem.max_side() > largest ? too_large : decline_small(problem);
}

inline Grid follow_if_few(const Grid& grid) {
  return grid.blocks <= crossovers::kMostBlocksToFollow ? follow(grid) : grid;
}

/// Asks for smaller pieces of the batch if they would need too many blocks.
inline void limit_blocks(WorkspaceBundle& bundle, const Problem& problem, int64_t for_each_matrix) {
  if (for_each_matrix > INT32_MAX / problem.batch_size()) bundle.refuse("it needs too many blocks");
}

}  // namespace ladnn::cuda::blocked
