// A chain runs a whole factorisation or solve in one launch, as links that wait for one another's
// results. Blocks draw their links in order and wait only for earlier ones, which have started, so
// the chain advances however few blocks are resident.
#pragma once

#include "cuda/blocked/common.h"

namespace ladnn::cuda::blocked {

/// Counts lie this many words apart, so that those who watch one do not delay the others.
inline constexpr int kCountPitch = 32;

/// Zero when the chain starts.
struct Links {
  uint32_t* drawn;
  /// Where links tell of their progress.
  uint32_t* words;
};

class Chain {
 public:
  Status status;
  Links links;

  Chain(const Problem& problem, WorkspaceBundle& bundle, int64_t words_per_matrix)
      : status(bundle, problem.batch()),
        links{bundle.take<uint32_t>(1),
              bundle.take<uint32_t>(problem.batch_size(), words_per_matrix)},
        words_per_matrix_(words_per_matrix) {}

  /// Clears the status too.
  void clear(const CudaBackend& backend) const;

 private:
  int64_t words_per_matrix_;
};

Algorithm chained_cholesky();

}  // namespace ladnn::cuda::blocked
