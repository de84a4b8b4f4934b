// The last launch of a staged call. A few warps look at each matrix's status, and end at once
// unless it failed.
#include "cuda/staging/status.cuh"

#include "cuda/staging/warps.cuh"

namespace ladnn::cuda::staging {
namespace {

constexpr int64_t kWordsPerWarp = int64_t{1} << 15;

struct Sources {
  const int32_t* reported;
  Fault positive_means;
  Matrices<const uint32_t> shared_ranks;
};

LADNN_DEVICE uint32_t rank_of_info(int32_t info, Fault positive_means) {
  if (info > 0) return rank_of(positive_means, info);
  if (info == kInfoNonFinite) return rank_of(Fault::NonFinite);
  if (info == kInfoBadPivot) return rank_of(Fault::BadPivot);
  if (info == kInfoOverflow) return rank_of(Fault::Overflow);
  return rank_of(info == kInfoSuccess ? Fault::None : Fault::NoConvergence);
}

LADNN_DEVICE uint32_t worse(uint32_t a, uint32_t b) { return a > b ? a : b; }

__global__ void end_call(const __grid_constant__ Ending ending, Sources sources, int64_t count,
                         int warps_per_matrix) {
  await_kernel_ahead();
  const int64_t matrix = warp_in_grid() / warps_per_matrix,
                warp = warp_in_grid() % warps_per_matrix;
  if (matrix >= count) return;
  uint32_t rank =
      worse(ending.ranks[matrix], rank_of_info(sources.reported[matrix], sources.positive_means));
  if (sources.shared_ranks.data) rank = worse(rank, *sources.shared_ranks.at(matrix));
  conclude(ending, matrix, rank, warp * kWarpSize + lane_index(),
           int64_t{warps_per_matrix} * kWarpSize);
}

}  // namespace

Status::Status(WorkspaceBundle& bundle, const Batch& batch)
    : ranks(bundle.take<uint32_t>(2, batch.size())),
      reported(ranks ? reinterpret_cast<int32_t*>(ranks + batch.size()) : nullptr),
      batch(batch.packed(1)) {}

void Status::clear(const CudaBackend& backend) const {
  if (!ranks) return;
  check_cuda(cudaMemsetAsync(ranks, 0, 2 * sizeof(uint32_t) * batch.size(), backend.stream()),
             "clear the status");
}

Ending::Ending(const Problem& problem, const Status& status, const int32_t* pivots)
    : ranks(status.ranks), info(problem.info()) {
  for (size_t i = problem.nr_inputs; i + 1 < problem.operands.size(); ++i) {
    const auto& [matrices, element_size] = problem.operands[i];
    outputs[i - problem.nr_inputs] = {
        static_cast<int32_t*>(matrices.data),
        matrices.rows * matrices.cols * static_cast<int64_t>(element_size / sizeof(int32_t)),
        matrices.data == pivots};
  }
}

void finish(const Problem& problem, const Status& status, const Verdict& verdict) {
  if (!status.ranks) return;
  Sources sources{status.reported, verdict.positive_means, {}};
  if (verdict.shared.ranks) {
    sources.shared_ranks = {.data = verdict.shared.ranks,
                            .batch = verdict.shared.batch.broadcast_to(problem.batch())};
  }
  Ending ending(problem, status, verdict.pivots);
  int64_t words = 0;
  for (Ending::Output& output : ending.outputs) {
    words += output.words_per_matrix;
    if (output.words == verdict.rank) output.failed_word = -1;
  }
  const int64_t count = problem.batch_size(), warps = ceil_div(words, kWordsPerWarp);
  launch(backend_of(problem), end_call, follow(warp_grid(count * warps)), ending, sources, count,
         static_cast<int>(warps));
}

}  // namespace ladnn::cuda::staging
