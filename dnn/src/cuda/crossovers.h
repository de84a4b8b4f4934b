// The sizes at which the CUDA backend changes method, as measured on an H100.
#pragma once

#include <span>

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
/// This many tiles of right-hand sides keep the GPU busy even for one matrix.
inline constexpr int64_t kSlabsToFillDevice = 64;

/// `MatrixAdd` transposes through shared memory when both sides are at least this long.
inline constexpr int64_t kSideForTiledAdd = 24;

/// Up to this side the small kernels are the default.
inline constexpr int64_t kLargestSmallSide = 32;

/// For matrices with at most `side`^2 entries in their first min(m, n) columns, an algorithm beats
/// a loop over the vendor's plain routine from `batch` matrices up.
struct Crossover {
  int64_t side;
  /// In the order of `DType`.
  int64_t batch[4];
};

inline constexpr Crossover kTiledCholesky[] = {{64, {1, 1, 1, 1}},   {128, {1, 1, 1, 2}},
                                               {400, {1, 2, 1, 3}},  {512, {1, 2, 2, 3}},
                                               {2048, {2, 2, 2, 4}}, {4096, {4, 4, 4, 8}}};
inline constexpr Crossover kTiledLU[] = {
    {400, {1, 1, 1, 1}}, {512, {1, 1, 1, 2}}, {1024, {1, 1, 2, 3}}};
inline constexpr Crossover kTiledSubstitution[] = {
    {128, {1, 1, 1, 1}}, {1024, {1, 1, 1, 2}}, {2048, {4, 4, 4, 4}}, {4096, {8, 8, 8, 8}}};
inline constexpr Crossover kTiledHouseholder[] = {{2048, {1, 1, 1, 1}}};
inline constexpr Crossover kTiledReflection[] = {{128, {1, 1, 1, 1}}, {2048, {1, 1, 1, 2}}};

/// A batch with up to this many tiles in a block column splits each tile's sums over several warps.
/// That pays less for short sums, and for wide types, of which fewer blocks fit.
inline int64_t most_split_tiles(const Problem& problem) {
  const auto bytes = static_cast<int64_t>(size_in_bytes(problem.dtype));
  return std::min<int64_t>(1100, 18 * problem.min_side() / bytes);
}

inline BatchRange when_large(const Problem& problem) {
  return problem.max_side() > kLargestSmallSide ? kAlwaysPreferred : kNeverPreferred;
}

inline BatchRange batched_range(std::span<const Crossover> table, const Problem& problem) {
  if (problem.max_side() <= kLargestSmallSide) return kNeverPreferred;
  for (const Crossover& row : table) {
    if (problem.rows() * std::min(problem.rows(), problem.cols()) <= row.side * row.side)
      return {row.batch[static_cast<int>(problem.dtype)]};
  }
  return kNeverPreferred;
}

}  // namespace ladnn::cuda::crossovers
