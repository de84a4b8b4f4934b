// The sizes at which the CUDA backend changes method, as measured on an H100.
#pragma once

#include "common/algorithm.h"

namespace ladnn::cuda::crossovers {

/// With more right-hand sides than this, the teams of a small batch share each matrix.
inline constexpr int64_t kColumnsForOneTeam = 256;
inline constexpr int64_t kTeamsToFillDevice = 4096;

/// Past the small sizes, up to this many right-hand sides are solved one by one, not as a slab.
inline constexpr int64_t kColumnsSolvedSingly = 4;

/// Columns too tall for a block are streamed once for each of up to this many reflectors.
inline constexpr int64_t kMostStreamedReflectors = 64;

/// Blocks that start early crowd onto the multiprocessors that are free first, so only a grid of up
/// to this many gains from it.
inline constexpr int64_t kMostBlocksToFollow = 132;

/// `MatrixAdd` transposes through shared memory when both sides are at least this long.
inline constexpr int64_t kSideForTiledAdd = 24;

/// Up to this side the small kernels are the default.
inline constexpr int64_t kLargestSmallSide = 32;

inline BatchRange when_large(const Problem& problem) {
  return problem.max_side() > kLargestSmallSide ? kAlwaysPreferred : kNeverPreferred;
}

}  // namespace ladnn::cuda::crossovers
