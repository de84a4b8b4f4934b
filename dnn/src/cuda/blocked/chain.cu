#include "cuda/blocked/chain.h"

#include "cuda/warp.cuh"

namespace ladnn::cuda::blocked {
namespace {

constexpr int kThreads = 256;

// One launch that the chain can overlap costs less than several memsets.
__global__ void clear_chain(Links links, int64_t words, uint32_t* ranks, int32_t* reported,
                            int64_t count) {
  await_kernel_ahead();
  const int64_t i = int64_t{block_index()} * kThreads + thread_index();
  if (i == 0) *links.drawn = 0;
  if (i < words) links.words[i] = 0;
  if (i < count) ranks[i] = reported[i] = 0;
}

}  // namespace

void Chain::clear(const CudaBackend& backend) const {
  const int64_t count = status.batch.size(), words = count * words_per_matrix_;
  launch(backend, clear_chain, follow({ceil_div(words, kThreads), kThreads}), links, words,
         status.ranks, status.reported, count);
}

}  // namespace ladnn::cuda::blocked
