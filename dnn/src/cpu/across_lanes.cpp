#include "cpu/across_lanes.h"

#include "cpu/backend.h"
#include "lanes/looped/grid.h"

namespace ladnn::cpu {
namespace {

int width_of(const Problem& problem, const LaneKernel& kernel) {
  return kernel.vector_bytes / static_cast<int>(size_in_bytes(real_dtype(problem.dtype)));
}

struct Crew {
  Crew(const Problem& problem, WorkspaceBundle& bundle, const LaneKernel& kernel)
      : width(width_of(problem, kernel)),
        workers(threads_of(problem).workers_for((problem.batch_size() + width - 1) / width,
                                                kernel.profile.nanoseconds(problem))),
        bytes_for_each(kernel.scratch_in_bytes(problem)),
        scratch(bundle.take<char>(workers, bytes_for_each)) {}

  int width, workers;
  size_t bytes_for_each;
  char* scratch;
};

}  // namespace

// Right-hand sides pass through the lanes a few at a time, so there may be any number of them.
const char* lanes_decline(const Problem& problem, bool has_columns) {
  for (const Operand& operand : problem.operands) {
    const Matrices<void>& matrix = operand.matrices;
    if (std::max(matrix.rows, matrix.cols) > lanes::kLongestSide ||
        matrix.rows * matrix.cols > crossovers::kMostElementsForLanes) {
      return "it takes matrices of up to 16384 elements, with sides up to 512";
    }
    if (has_columns) break;
  }
  return nullptr;
}

BatchRange lanes_preferred(const Problem& problem, const LaneKernel& kernel) {
  if (problem.max_side() <= crossovers::kLargestInvariantSide) return kAlwaysPreferred;
  const int width = width_of(problem, kernel);
  const int largest = kernel.profile.largest_side(width);
  if (problem.min_side() > largest) return kNeverPreferred;
  return {threads_of(problem).count() *
          crossovers::least_batch_for_each_thread(width, problem.min_side(), largest)};
}

void lanes_lay_out(const Problem& problem, WorkspaceBundle& bundle, const LaneKernel& kernel) {
  [[maybe_unused]] const Crew crew(problem, bundle, kernel);
}

void lanes_run(const Problem& problem, WorkspaceBundle& bundle, const LaneKernel& kernel) {
  const Crew crew(problem, bundle, kernel);
  threads_of(problem).share(
      crew.workers, problem.batch_size(), crew.width, [&](int worker, int64_t first, int64_t end) {
        kernel.run(problem,
                   {first, end, problem.info(), crew.scratch + worker * crew.bytes_for_each});
      });
}

}  // namespace ladnn::cpu
