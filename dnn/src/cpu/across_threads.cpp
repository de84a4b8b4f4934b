#include "cpu/across_threads.h"

#include "cpu/backend.h"
#include "cpu/serial_blas.h"
#include "naive/matrix_loop.h"

namespace ladnn::cpu {
namespace {

bool suits_blas_threads(const Problem& problem, int threads) {
  if (threads == 1) return false;
  if (problem.batch_size() == 1) {
    return crossovers::longest_side(problem) >= crossovers::kLeastSideForBlasThreads;
  }
  return problem.min_side() >= crossovers::kSideForEachBlasThread * problem.batch_size() &&
         threads >= crossovers::kLeastThreadsForEachMatrix * problem.batch_size();
}

}  // namespace

AcrossThreads::AcrossThreads(const Problem& problem, WorkspaceBundle& bundle,
                             const Algorithm& reference, const crossovers::Profile& profile)
    : problem_(problem), reference_(reference.of(problem)) {
  const Threads& threads = threads_of(problem);
  workers_ = suits_blas_threads(problem, threads.count())
                 ? 1
                 : threads.workers_for(problem.batch_size(), profile.nanoseconds(problem));
  WorkspaceBundle one;
  reference_.lay_out(problem, one);
  if (one.refusal()) bundle.refuse(one.refusal());
  bytes_for_each_ = one.size_in_bytes();
  scratch_ = bundle.take<char>(workers_, bytes_for_each_);
}

void AcrossThreads::run() const {
  const Threads& threads = threads_of(problem_);
  const int64_t count = problem_.batch_size();
  if (suits_blas_threads(problem_, threads.available())) return run_range(problem_, 0, 0, count);

  const SerialBlas serial;
  // Where matrices repeat, one turn for each worker lets it factor each of them only once.
  const bool repeats = problem_.input(0).batch.distinct().size() < count;
  const Problem ordered = naive::with_repeats_last(problem_);
  threads.share(
      workers_, count, repeats ? (count + workers_ - 1) / workers_ : 1,
      [&](int worker, int64_t first, int64_t end) { run_range(ordered, worker, first, end); });
}

void AcrossThreads::run_range(const Problem& ordered, int worker, int64_t first,
                              int64_t end) const {
  // A piece may start anywhere as long as it stays within the last axis.
  const int64_t last_axis = ordered.batch().shape[ordered.batch().ndim - 1];
  while (first < end) {
    const int64_t count = std::min(end - first, last_axis - first % last_axis);
    WorkspaceBundle bundle(scratch_ + worker * bytes_for_each_);
    reference_.run(ordered.piece(first, count), bundle);
    first += count;
  }
}

}  // namespace ladnn::cpu
