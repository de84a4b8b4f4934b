// The last launch of a staged call. A few blocks look at each matrix's status, and end at once
// unless it failed.
#include "cuda/launch.cuh"
#include "cuda/staging/status.cuh"

namespace ladnn::cuda::staging {
namespace {

constexpr int kThreads = 64;
constexpr int64_t kWordsPerBlock = int64_t{1} << 15;
// A NaN as a float, and twice over as a double.
constexpr int32_t kNaNWord = 0x7FF80000;

struct Output {
  int32_t* words = nullptr;
  int64_t words_per_matrix = 0;
  bool holds_pivots = false;
};

struct Ending {
  const uint32_t* ranks;
  const int32_t* reported;
  Fault positive_means;
  Matrices<const uint32_t> shared_ranks;
  int32_t* info;
  Output outputs[Signature::kMaxOutputs - 1] = {};
  int blocks_per_matrix = 1;
};

LADNN_DEVICE uint32_t rank_of_info(int32_t info, Fault positive_means) {
  if (info > 0) return rank_of(positive_means, info);
  if (info == kInfoNonFinite) return rank_of(Fault::NonFinite);
  if (info == kInfoBadPivot) return rank_of(Fault::BadPivot);
  if (info == kInfoOverflow) return rank_of(Fault::Overflow);
  return rank_of(info == kInfoSuccess ? Fault::None : Fault::NoConvergence);
}

LADNN_DEVICE int32_t info_of(uint32_t rank) {
  switch (fault_of(rank)) {
    case Fault::None:
      return kInfoSuccess;
    case Fault::Overflow:
      return kInfoOverflow;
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

LADNN_DEVICE uint32_t worse(uint32_t a, uint32_t b) { return a > b ? a : b; }

__global__ void end_call(Ending job) {
  const int matrix = block_index() / job.blocks_per_matrix;
  const int first = block_index() % job.blocks_per_matrix * kThreads + thread_index();
  uint32_t rank = worse(job.ranks[matrix], rank_of_info(job.reported[matrix], job.positive_means));
  if (job.shared_ranks.data) rank = worse(rank, *job.shared_ranks.at(matrix));
  if (first == 0 && job.info) job.info[matrix] = info_of(rank);
  if (fault_of(rank) <= Fault::SingularLU) return;

  const int64_t step = int64_t{job.blocks_per_matrix} * kThreads;
  for (const Output& output : job.outputs) {
    for (int64_t i = first; i < output.words_per_matrix; i += step) {
      output.words[matrix * output.words_per_matrix + i] =
          output.holds_pivots ? static_cast<int32_t>(i + 1) : kNaNWord;
    }
  }
}

}  // namespace

Status::Status(WorkspaceBundle& bundle, const Batch& batch)
    : ranks(bundle.take<uint32_t>(2, batch.size())),
      reported(ranks ? reinterpret_cast<int32_t*>(ranks + batch.size()) : nullptr),
      batch(batch.packed(1)) {}

void Status::clear(const CudaBackend& backend) const {
  check_cuda(cudaMemsetAsync(ranks, 0, 2 * sizeof(uint32_t) * batch.size(), backend.stream()),
             "clear the status");
}

void finish(const Problem& problem, const Status& status, const Verdict& verdict) {
  Ending job{status.ranks, status.reported, verdict.positive_means, {}, problem.info()};
  if (verdict.shared.ranks) {
    job.shared_ranks = {.data = verdict.shared.ranks,
                        .batch = verdict.shared.batch.broadcast_to(problem.batch())};
  }
  int64_t words = 0;
  for (size_t i = problem.nr_inputs; i + 1 < problem.operands.size(); ++i) {
    const auto& [matrices, element_size] = problem.operands[i];
    Output& output = job.outputs[i - problem.nr_inputs];
    output = {static_cast<int32_t*>(matrices.data),
              matrices.rows * matrices.cols * static_cast<int64_t>(element_size / sizeof(int32_t)),
              matrices.data == verdict.pivots};
    words += output.words_per_matrix;
  }
  job.blocks_per_matrix = static_cast<int>(ceil_div(words, kWordsPerBlock));
  launch(backend_of(problem), end_call, {problem.batch_size() * job.blocks_per_matrix, kThreads},
         job);
}

}  // namespace ladnn::cuda::staging
