#include "cpu/across_lanes.h"

#include "cpu/backend.h"
#include "lanes/looped/grid.h"
#include "naive/matrix_loop.h"

namespace ladnn::cpu {
namespace {

// Right-hand sides pass through the lanes a few at a time, so there may be any number of them.
bool fits(const Problem& problem, const LaneKernels& kernels, int64_t longest_side,
          int64_t most_elements) {
  for (const Operand& operand : problem.operands) {
    const Matrices<void>& matrix = operand.matrices;
    if (std::max(matrix.rows, matrix.cols) > longest_side ||
        matrix.rows * matrix.cols > most_elements) {
      return false;
    }
    if (kernels.has_columns && problem.nr_inputs > 1) break;
  }
  return true;
}
bool fits_together(const Problem& problem, const LaneKernels& kernels) {
  return fits(problem, kernels, lanes::kLongestSide, crossovers::kMostElementsForLanes);
}
bool has_few_columns(const Problem& problem, const LaneKernels& kernels) {
  const Matrices<void>& out = problem.operands[problem.nr_inputs].matrices;
  return kernels.reads_factors && std::min(out.rows, out.cols) <= crossovers::kFewColumns;
}
bool fits_one_by_one(const Problem& problem, const LaneKernels& kernels) {
  const bool complex = is_complex(problem.dtype);
  const int64_t side = problem.max_side();
  if (!kernels.one_by_one.run || side <= (complex ? 0 : crossovers::kLargestUnrolledSide)) {
    return false;
  }
  if (has_few_columns(problem, kernels)) return side <= crossovers::kLongestSideWithFewColumns;
  if (!complex) return fits(problem, kernels, crossovers::kLongestSideOneByOne, INT64_MAX);
  const bool shares_better = kernels.reads_factors && side <= crossovers::kLargestInvariantSide &&
                             kernels.width < crossovers::kLeastLanesForComplexColumns;
  return !shares_better &&
         fits(problem, kernels, crossovers::longest_complex_side(problem.dtype), INT64_MAX);
}

bool repeats_factors(const Problem& problem) {
  return problem.nr_inputs > 1 && problem.input(0).batch.distinct().size() < problem.batch_size();
}

class AcrossLanes {
 public:
  AcrossLanes(const Problem& problem, const LaneKernels& kernels)
      : problem_(problem),
        kernels_(kernels),
        one_by_one_(fits_one_by_one(problem, kernels)),
        together_(!one_by_one_ || fills_vectors()),
        workers_(count_workers()) {}

  void take_scratch(WorkspaceBundle& bundle) {
    if (together_) kernel_bytes_ = kernels_.together.scratch_in_bytes(problem_);
    if (one_by_one_) {
      kernel_bytes_ = std::max(kernel_bytes_, kernels_.one_by_one.scratch_in_bytes(problem_));
    }
    WorkspaceBundle tile;
    if (converts()) [[maybe_unused]]
      const WidenedTile twin(problem_, whole_grain(), tile);
    if (tile.refusal()) bundle.refuse(tile.refusal());
    bytes_for_each_ = kernel_bytes_ + tile.size_in_bytes();
    scratch_ = bundle.take<char>(workers_, bytes_for_each_);
  }

  void run(WorkspaceBundle& bundle) {
    const int64_t count = problem_.batch_size();
    // A small call need not measure its scratch again.
    if (count <= kernels_.width && workers_ == 1 && !converts()) {
      return run_range(problem_, 0, count, bundle.take<char>(0));
    }
    take_scratch(bundle);
    if (!together_ && repeats_factors(problem_)) {
      // One turn for each worker lets it factor each matrix only once.
      return share(naive::with_repeats_last(problem_), (count + workers_ - 1) / workers_);
    }
    share(problem_,
          splits_vectors() && count < int64_t{workers_} * kernels_.width ? 1 : whole_grain());
  }

 private:
  bool converts() const { return problem_.operands[0].matrices.storage != Storage::Native; }
  int whole_grain() const { return together_ ? kernels_.width : 1; }
  // Whether a single matrix may be worth a thread.
  bool splits_vectors() const {
    return one_by_one_ && problem_.max_side() > crossovers::kLargestInvariantSide;
  }
  // Whether some of the matrices are better off together than one by one.
  bool fills_vectors() const {
    const int64_t side = problem_.min_side();
    return problem_.batch_size() > crossovers::most_one_by_one(kernels_.width, side) &&
           fits_together(problem_, kernels_) &&
           side <= (repeats_factors(problem_) ? kernels_.profile.largest_side(kernels_.width)
                                              : crossovers::kLargestSideTogether);
  }

  int count_workers() const {
    const Threads& threads = threads_of(problem_);
    const int64_t grain = splits_vectors() ? 1 : kernels_.width, count = problem_.batch_size();
    if (count <= grain || threads.count() == 1) return 1;
    const double share = splits_vectors() ? crossovers::kTimeOfOneByOne : 1;
    return threads.workers_for((count + grain - 1) / grain,
                               share * kernels_.profile.nanoseconds(problem_));
  }

  void share(const Problem& problem, int64_t grain) const {
    threads_of(problem).share(workers_, problem.batch_size(), grain,
                              [&](int worker, int64_t first, int64_t end) {
                                char* scratch = scratch_ + worker * bytes_for_each_;
                                if (!converts()) return run_range(problem, first, end, scratch);
                                WorkspaceBundle bundle(scratch + kernel_bytes_);
                                WidenedTile(problem, whole_grain(), bundle)
                                    .cover(first, end, [&](const Problem& wide, int64_t count) {
                                      run_range(wide, 0, count, scratch);
                                    });
                              });
  }

  void run_range(const Problem& problem, int64_t first, int64_t end, void* scratch) const {
    const int64_t ragged = (end - first) & (kernels_.width - 1);
    const bool peels =
        one_by_one_ && ragged <= crossovers::most_one_by_one(kernels_.width, problem.min_side());
    const int64_t middle = together_ ? end - (peels ? ragged : 0) : first;
    if (first < middle) {
      kernels_.together.run(problem, {first, middle, problem.info(), problem.batch(), scratch});
    }
    if (middle < end) {
      kernels_.one_by_one.run(problem, {middle, end, problem.info(), problem.batch(), scratch});
    }
  }

  const Problem& problem_;
  const LaneKernels& kernels_;
  // Which kernels may run.
  bool one_by_one_, together_;
  int workers_;
  size_t kernel_bytes_ = 0, bytes_for_each_ = 0;
  char* scratch_ = nullptr;
};

}  // namespace

const char* lanes_decline(const Problem& problem, const LaneKernels& kernels) {
  if (fits_together(problem, kernels) || fits_one_by_one(problem, kernels)) return nullptr;
  if (kernels.one_by_one.run && problem.dtype == DType::Complex64) {
    return "it takes matrices with sides up to 256, or of up to 16384 elements and sides up to 512";
  }
  return kernels.one_by_one.run && !is_complex(problem.dtype)
             ? "it takes matrices with sides up to 1024"
             : "it takes matrices of up to 16384 elements, with sides up to 512";
}

BatchRange lanes_preferred(const Problem& problem, const LaneKernels& kernels) {
  if (problem.max_side() <= crossovers::kLargestInvariantSide) return kAlwaysPreferred;
  const int threads = threads_of(problem).count();
  if (fits_one_by_one(problem, kernels) &&
      problem.rows() <= crossovers::kTallestShapeOneByOne * problem.cols()) {
    if (has_few_columns(problem, kernels)) return kAlwaysPreferred;
    if (problem.rows() > kernels.profile.largest_one_by_one) return kNeverPreferred;
    const bool blas_threads_win =
        threads > 1 && crossovers::longest_side(problem) >
                           crossovers::largest_side_for_one_thread(kernels.width, problem.dtype);
    return {blas_threads_win ? 2 : 1};
  }
  const int largest = kernels.profile.largest_side(kernels.width);
  if (problem.min_side() > largest || !fits_together(problem, kernels)) return kNeverPreferred;
  return {threads *
          crossovers::least_batch_for_each_thread(kernels.width, problem.min_side(), largest)};
}

void lanes_lay_out(const Problem& problem, WorkspaceBundle& bundle, const LaneKernels& kernels) {
  AcrossLanes(problem, kernels).take_scratch(bundle);
}

void lanes_run(const Problem& problem, WorkspaceBundle& bundle, const LaneKernels& kernels) {
  AcrossLanes(problem, kernels).run(bundle);
}

}  // namespace ladnn::cpu
