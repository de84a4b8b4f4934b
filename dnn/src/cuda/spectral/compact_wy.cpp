// HouseholderApply as matrix products, for many long reflectors.
#include "cuda/blocked/crossovers.h"
#include "cuda/launch.cuh"
#include "cuda/spectral/algorithms.h"
#include "cuda/spectral/reflector_groups.h"
#include "cuda/staging/reflectors.h"

namespace ladnn::cuda::spectral {
namespace {

constexpr int kNarrowestGroup = 32;

/// The batch, with length 1 on the axes along which neither the reflectors nor tau change.
Batch distinct_products(const Problem& problem) {
  Batch batch = problem.input(0).batch.distinct();
  const Batch of_tau = problem.input(1).batch.distinct();
  for (int i = 0; i < batch.ndim; ++i) batch.shape[i] = std::max(batch.shape[i], of_tau.shape[i]);
  return batch;
}

template <class T>
class CompactWY {
 public:
  static const char* decline(const Problem& problem) {
    return problem.input(1).cols > kNarrowestGroup ? nullptr : "it takes over 32 reflectors";
  }
  static BatchRange preferred(const Problem& problem) {
    // Each tau would need its own copy of the reflectors.
    if (distinct_products(problem).size() > problem.input(0).batch.distinct().size()) {
      return kNeverPreferred;
    }
    return crossovers::reflection_by_products(
        problem, task_of<HouseholderApply, T>(problem).columns.out.cols);
  }

  CompactWY(const Problem& problem, WorkspaceBundle& bundle)
      : problem_(problem),
        status_(bundle, problem.batch()),
        width_(crossovers::reflectors_in_group(problem)),
        count_(ceil_div(problem.input(1).cols, width_)),
        h_(problem, bundle, count_ * width_, distinct_products(problem)),
        c_(problem, bundle),
        groups_(problem, bundle, h_.kept.batch, width_, count_, c_.matrices().cols,
                c_.by_adjoint()) {}

  void run() const {
    status_.clear(backend_of(problem_));
    h_.load(problem_, status_);
    c_.load(problem_, status_);
    groups_.prepare(h_.kept, h_.for_each_copy(h_.tau));
    const Matrices<T>& c = c_.matrices();
    for (int64_t turn = 0; turn < count_; ++turn) {
      const int64_t group = c_.by_adjoint() ? turn : count_ - 1 - turn;
      const int64_t first = group * width_, rows = c.rows - first;
      groups_.apply(group, staging::block(h_.v, first, first, rows, width_),
                    staging::block(c, first, 0, rows, c.cols));
    }
    c_.store(problem_, status_, h_.verdict());
  }

 private:
  const Problem& problem_;
  staging::Status status_;
  int width_;
  int64_t count_;
  staging::Reflectors<T> h_;
  staging::Reflected<T> c_;
  ReflectorGroups<T> groups_;
};

}  // namespace

Algorithms householder_apply_algorithms() {
  return {algorithm<CompactWY>("compact_wy", Attribute::CAPTURABLE)};
}

}  // namespace ladnn::cuda::spectral
