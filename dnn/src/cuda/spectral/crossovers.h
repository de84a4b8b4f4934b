// The sizes at which Eigh and SVD above 32 x 32 change method, as measured on an H100.
#pragma once

#include "cuda/crossovers.h"

namespace ladnn::cuda::crossovers {

/// A reduction for Eigh spreads a matrix over blocks once that takes this much off each of them,
/// and one for SVD at twice as much. A block of such a team holds at least the second size.
inline constexpr int64_t kBytesWorthAnExchange = 64 << 10, kBytesForBlockOfTeam = 16 << 10;
/// Lanes share a secular equation until the device has this many threads at work.
inline constexpr int64_t kSecularThreadsForMultiprocessor = 1024;
/// The `BATCH_INVARIANT` forms treat every batch as they would one of this size.
inline constexpr int64_t kBatchForInvariantReduction = 256;
/// A matrix whose sides differ by a larger factor takes a QR factorisation before its SVD.
inline constexpr double kMostAspectForBidiagonal = 2;
/// From this many rows, with a quarter as many reflectors and columns, matrix products apply them.
inline constexpr int64_t kLeastRowsForProducts = 600;

}  // namespace ladnn::cuda::crossovers
