// The sizes at which the CUDA backend changes method, as measured on an H100.
#pragma once

#include <span>

#include "common/algorithm.h"

namespace ladnn::cuda::crossovers {

/// With more right-hand sides than this, the teams of a small batch share each matrix.
inline constexpr int64_t kColumnsForOneTeam = 256;
inline constexpr int64_t kTeamsToFillDevice = 4096;

/// `MatrixAdd` transposes through shared memory when both sides are at least this long.
inline constexpr int64_t kSideForTiledAdd = 24;

/// Up to this side the small kernels are the default, and no staged algorithm is preferred.
inline constexpr int64_t kLargestOwnSide = 32;

/// For matrices with at most `side`^2 entries, the batched algorithm wins from `batch` matrices up.
struct Crossover {
  int64_t side, batch;
};

inline constexpr Crossover kPotrfBatched[] = {{64, 3}, {512, 4}, {2048, 6}};
inline constexpr Crossover kGetrfBatched[] = {{128, 2}, {256, 3}, {512, 8}, {1024, 24}};
inline constexpr Crossover kGetrsBatched[] = {{128, 3}, {1024, 4}, {2048, 8}};
inline constexpr Crossover kTrsmBatched[] = {{128, 5}, {1024, 7}, {2048, 16}};
inline constexpr Crossover kGeqrfBatched[] = {{64, 7}, {128, 12}, {256, 64}, {512, 300}};
inline constexpr Crossover kWarpColumns[] = {{128, 2}, {512, 4}};
/// It can be captured, so it is preferred to syevd even for one matrix.
inline constexpr Crossover kXsyevBatched[] = {{INT32_MAX, 1}};
/// The form that cannot.
inline constexpr Crossover kBlockingXsyevBatched[] = {{2048, 2}};

inline BatchRange when_large(const Problem& problem) {
  return problem.max_side() > kLargestOwnSide ? kAlwaysPreferred : kNeverPreferred;
}

inline BatchRange batched_range(std::span<const Crossover> table, const Problem& problem) {
  if (problem.max_side() <= kLargestOwnSide) return kNeverPreferred;
  for (const Crossover& row : table) {
    if (problem.rows() * problem.cols() <= row.side * row.side) return {row.batch};
  }
  return kNeverPreferred;
}

}  // namespace ladnn::cuda::crossovers
