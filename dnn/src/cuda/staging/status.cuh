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

LADNN_DEVICE int32_t info_of(uint32_t rank) {
  switch (fault_of(rank)) {
    case Fault::None:
      return kInfoSuccess;
    case Fault::Overflow:
      return kInfoOverflow;
    case Fault::OutsideDomain:
      return kInfoOutsideDomain;
    case Fault::NoConvergence:
      return kInfoNoConvergence;
    case Fault::BadPivot:
      return kInfoBadPivot;
    case Fault::NonFinite:
      return kInfoNonFinite;
    default:
      return index_of(rank);
  }
}

/// Writes a matrix's `info`, and NaN over its outputs if it failed. This is thread `thread` of the
/// `threads` that share the work.
LADNN_DEVICE void conclude(const Ending& ending, int64_t matrix, uint32_t rank, int64_t thread,
                           int64_t threads) {
  if (thread == 0 && ending.info) ending.info[matrix] = info_of(rank);
  if (fault_of(rank) <= Fault::SingularLU) return;
  LADNN_NO_UNROLL
  for (const Ending::Output& output : ending.outputs) {
    LADNN_NO_UNROLL
    for (int64_t i = thread; i < output.words_per_matrix; i += threads) {
      output.words[matrix * output.words_per_matrix + i] =
          output.holds_pivots ? static_cast<int32_t>(i + 1) : output.failed_word;
    }
  }
}

/// A matrix's status, for a block that works on it. Where the call has no `Status` it lives in a
/// word of shared memory, and a barrier must come before the first report.
class BlockStatus {
 public:
  uint32_t* const rank;

  LADNN_DEVICE BlockStatus(const Ending& ending, int matrix, uint32_t& shared_word)
      : rank(ending.ranks ? ending.ranks + matrix : &shared_word),
        ending_(ending),
        matrix_(matrix) {
    if (thread_index() == 0) shared_word = 0;
  }

  LADNN_DEVICE void report(Fault fault, int64_t index = 0) const {
    staging::report(rank, fault, index);
  }
  /// The kernel's last step.
  LADNN_DEVICE void end() const {
    if (ending_.ranks) return;
    sync_block();
    conclude(ending_, matrix_, *rank, thread_index(), blockDim.x);
  }

 private:
  const Ending& ending_;
  int matrix_;
};

}  // namespace ladnn::cuda::staging
