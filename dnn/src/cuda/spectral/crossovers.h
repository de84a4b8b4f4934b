// The sizes at which Eigh and SVD above 32 x 32 change method, as measured on an H100.
#pragma once

#include "cuda/crossovers.h"

namespace ladnn::cuda::crossovers {

/// A reduction for Eigh spreads a matrix over blocks once that takes this much off each of them,
/// and one for SVD at twice as much. A block of such a team holds at least the second size.
inline constexpr int64_t kBytesWorthAnExchange = 64 << 10, kBytesForBlockOfTeam = 16 << 10;
/// Lanes share a secular equation until the device has this many threads at work.
inline constexpr int64_t kSecularThreadsForMultiprocessor = 1024;
/// Values alone come by bisection if a matrix has this many rows for each byte of them. Its sums
/// are serial, so the batch must also give each multiprocessor the second number of rows.
inline constexpr int64_t kRowsForBisectedByte = 2, kBisectedRowsForMultiprocessor = 192;
/// The `BATCH_INVARIANT` forms treat every batch as they would one of this size.
inline constexpr int64_t kBatchForInvariantReduction = 256;
/// A matrix whose sides differ by a larger factor takes a QR factorisation before its SVD.
inline constexpr double kMostAspectForBidiagonal = 2;

/// Panels cost the same 3 us for a column of any length. The `tiled` form slows down as its columns
/// fill a block's registers, but holds more narrow matrices at a time.
inline BatchRange householder_in_panels(const Problem& problem) {
  const int64_t kilobytes =
      problem.rows() * static_cast<int64_t>(size_in_bytes(problem.dtype)) >> 10;
  if (kilobytes < 8) return kNeverPreferred;
  if (kilobytes >= 32 || problem.rows() * problem.min_side() > int64_t{2048} * 2048)
    return kAlwaysPreferred;
  if (problem.min_side() < 128) return {1, 32};
  return {kilobytes < 16 ? 4 : 1};
}

}  // namespace ladnn::cuda::crossovers
