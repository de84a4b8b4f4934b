// A fault and its index pack into a rank, so that the maximum picks the fault that takes precedence
// and, among equals, the first index.
#pragma once

#include "cuda/staging/status.h"
#include "cuda/warp.cuh"

namespace ladnn::cuda::staging {

inline constexpr int kIndexBits = 28;
inline constexpr uint32_t kIndexMask = (1U << kIndexBits) - 1;

LADNN_DEVICE uint32_t rank_of(Fault fault, int64_t index = 0) {
  return static_cast<uint32_t>(fault) << kIndexBits | (kIndexMask - static_cast<uint32_t>(index));
}
LADNN_DEVICE Fault fault_of(uint32_t rank) { return static_cast<Fault>(rank >> kIndexBits); }
LADNN_DEVICE int32_t index_of(uint32_t rank) {
  return static_cast<int32_t>(kIndexMask - (rank & kIndexMask));
}

/// `index` is the 1-based position on the diagonal, for the faults that have one.
LADNN_DEVICE void report(uint32_t* rank, Fault fault, int64_t index = 0) {
  atomicMax(rank, rank_of(fault, index));
}

}  // namespace ladnn::cuda::staging
