// Measured on an H100.
#include "cuda/blocked/crossovers.h"

#include <algorithm>
#include <bit>
#include <span>

#include "cuda/launch.cuh"

namespace ladnn::cuda::crossovers {
namespace {

/// For matrices with at most `side`^2 entries in their first min(m, n) columns.
struct Row {
  int64_t side;
  /// In the order of `DType`.
  int64_t batch[4];
};

constexpr int64_t kNever = INT64_MAX;

// The fewest matrices at which the project's kernels beat a loop over the vendor's plain routine.
constexpr Row kOwnCholesky[] = {
    {4096, {1, 1, 1, 1}}, {6144, {1, 1, kNever, kNever}}, {8192, {1, kNever, kNever, kNever}}};
constexpr Row kOwnLU[] = {{400, {1, 1, 1, 1}}, {512, {1, 1, 1, 2}}, {1024, {1, 1, 2, 3}}};
constexpr Row kOwnSubstitution[] = {{4096, {1, 1, 1, 1}}};
constexpr Row kOwnHouseholder[] = {{2048, {1, 1, 1, 1}}};
constexpr Row kOwnReflection[] = {{128, {1, 1, 1, 1}}, {2048, {1, 1, 1, 2}}};

// The fewest matrices at which a launch for each block column beats a chain.
constexpr Row kUnchainedCholesky[] = {
    {96, {160, 112, 448, 448}}, {256, {320, 288, 640, 448}}, {8192, {224, 224, 1024, 320}}};

BatchRange from_batch(std::span<const Row> table, const Problem& problem) {
  if (problem.max_side() <= kLargestSmallSide) return kNeverPreferred;
  for (const Row& row : table) {
    if (problem.rows() * problem.min_side() <= row.side * row.side) {
      return {row.batch[static_cast<int>(problem.dtype)]};
    }
  }
  return kNeverPreferred;
}

BatchRange up_to(BatchRange range, int64_t most) { return {range.min, std::min(range.max, most)}; }

int64_t tiles(int64_t size) { return ceil_div(size, 32); }

}  // namespace

BatchRange tiled_cholesky(const Problem& problem) { return from_batch(kOwnCholesky, problem); }
BatchRange chained_cholesky(const Problem& problem) {
  return up_to(tiled_cholesky(problem), from_batch(kUnchainedCholesky, problem).min - 1);
}

BatchRange tiled_lu(const Problem& problem) { return from_batch(kOwnLU, problem); }
BatchRange split_lu(const Problem& problem) {
  // Splitting pays less for short sums, and for wide types, of which fewer blocks fit.
  const auto bytes = static_cast<int64_t>(size_in_bytes(problem.dtype));
  const int64_t most_tiles = std::min<int64_t>(1100, 18 * problem.min_side() / bytes);
  return up_to(tiled_lu(problem), most_tiles / tiles(problem.max_side()));
}

BatchRange tiled_substitution(const Problem& problem, int64_t /*columns*/) {
  return from_batch(kOwnSubstitution, problem);
}
BatchRange chained_columns(const Problem& problem, int64_t columns) {
  const int64_t most_links = problem.rows() > 128 ? 3072 : 1024;
  const int64_t most_columns = columns <= kColumnsSolvedSingly && problem.rows() > 64
                                   ? 640
                                   : most_links / tiles(problem.rows());
  return up_to(tiled_substitution(problem, columns), most_columns / columns);
}
BatchRange chained_slabs(const Problem& problem, int64_t columns) {
  if (columns <= kColumnsSolvedSingly || problem.rows() <= 40) return kNeverPreferred;
  const int64_t most_slabs = std::min<int64_t>(640, 3 * problem.rows() / 2);
  return up_to(tiled_substitution(problem, columns), most_slabs / tiles(columns));
}

BatchRange tiled_householder(const Problem& problem) {
  return from_batch(kOwnHouseholder, problem);
}
BatchRange tiled_reflection(const Problem& problem) { return from_batch(kOwnReflection, problem); }

BatchRange reflection_by_products(const Problem& problem, int64_t columns) {
  const int64_t reflectors = problem.input(1).cols;
  const bool is_widest = problem.dtype == DType::Complex128;
  if (reflectors < (is_widest ? 128 : 150)) return kNeverPreferred;
  if (problem.rows() >= (is_widest ? 400 : 600) && columns >= 150) return kAlwaysPreferred;
  // Otherwise they only cut the wait for one reflector after another, which a larger batch hides.
  return {1, std::clamp<int64_t>(reflectors / 40, 1, 16)};
}
int reflectors_in_group(const Problem& problem) {
  const int64_t reflectors = problem.input(1).cols;
  const int64_t widest = std::clamp<int64_t>(std::bit_floor<uint64_t>(reflectors / 4), 128, 512);
  return static_cast<int>(32 * tiles(ceil_div(reflectors, ceil_div(reflectors, widest))));
}

}  // namespace ladnn::cuda::crossovers
