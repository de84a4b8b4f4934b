// GeneralizedEigh as the Cholesky factor L of each distinct b, Eigh of L^-1 * a * L^-H, and L^-H
// times its vectors.
#include "cuda/composed/algorithms.h"
#include "cuda/composed/route.h"
#include "cuda/launch.cuh"
#include "cuda/staging/copy.h"
#include "cuda/staging/signs.h"
#include "cuda/warp.cuh"

namespace ladnn::cuda::composed {
namespace {

using staging::Scaling;

constexpr int kThreads = 256;

// NaN that Eigh meets comes from a failed factor, or else from an overflow, since `a` was screened.
__global__ void trace_failures(Matrices<int32_t> factor_info, const int32_t* back_info,
                               int32_t* eigh_info) {
  const int64_t matrix = int64_t{block_index()} * kThreads + thread_index();
  if (matrix >= factor_info.batch.size()) return;
  if (const int32_t first = *factor_info.at(matrix)) {
    eigh_info[matrix] = first;
  } else if (eigh_info[matrix] == kInfoNonFinite ||
             (back_info && back_info[matrix] == kInfoOverflow)) {
    eigh_info[matrix] = kInfoOverflow;
  }
}

template <class T>
class ThroughCholesky {
  using R = lanes::Real<T>;

 public:
  ThroughCholesky(const Problem& problem, WorkspaceBundle& bundle, const Route& route)
      : problem_(problem),
        task_(task_of<GeneralizedEigh, T>(problem)),
        status_(bundle, problem.batch()),
        scaling_(Scaling::per_matrix(bundle, problem.batch(), Scaling::Target::Safe)),
        factor_(take_square(bundle, task_.metric.batch.distinct())),
        reduced_(take_square(bundle, problem.batch())),
        halfway_(take_square(bundle, problem.batch())),
        vectors_(Matrices<T>::row_major(halfway_.data, task_.vectors.rows, task_.vectors.cols,
                                        problem.batch())),
        factor_info_(staging::take_row_major<int32_t>(bundle, 1, 1, factor_.batch)),
        factorise_(problem, bundle, route.attributes,
                   {distinct(task_.metric), factor_, factor_info_}),
        from_left_(problem, bundle, route.attributes, solving(reduced_, halfway_)),
        from_right_(problem, bundle, route.attributes, solving(halfway_, reduced_),
                    {.left = false, .op = Op::Adjoint}),
        decompose_(
            problem, bundle, route.attributes,
            {reduced_, task_.values, vectors_, info_operand(status_.reported, problem.batch())},
            {.compute_v = vectors_.cols > 0,
             .subset_by_index = problem.param<GeneralizedEigh>().subset_by_index}) {
    if (vectors_.cols == 0) return;
    back_info_ = bundle.take<int32_t>(problem.batch_size());
    back_.emplace(problem, bundle, route.attributes, solving(vectors_, task_.vectors, back_info_),
                  TriangularSolve::Param{.op = Op::Adjoint});
  }

  void run() const {
    const CudaBackend& backend = backend_of(problem_);
    status_.clear(backend);
    staging::load(backend, task_.src, reduced_,
                  {.part = Part::lower(),
                   .diagonal = staging::Diagonal::Real,
                   .scaling = scaling_,
                   .status = status_,
                   .mirrors = true});
    factorise_.run();
    from_left_.run();
    from_right_.run();
    decompose_.run();
    if (back_) {
      back_->run();
      staging::fix_signs(problem_, task_.vectors);
    }
    launch(backend, trace_failures, {ceil_div(problem_.batch_size(), kThreads), kThreads},
           for_all(factor_info_, problem_), back_info_, status_.reported);
    staging::store(backend, task_.values, task_.values,
                   {.scaling = scaling_.inverse(), .status = status_});
    staging::finish(problem_, status_, {.positive_means = staging::Fault::BadDiagonal});
  }

 private:
  Matrices<T> take_square(WorkspaceBundle& bundle, const Batch& batch) const {
    return staging::take_row_major<T>(bundle, problem_.rows(), problem_.rows(), batch);
  }
  Problem::Operands solving(const Matrices<T>& b, const Matrices<T>& x,
                            int32_t* info = nullptr) const {
    return {for_all(factor_, problem_), b, x, info_operand(info, problem_.batch())};
  }

  const Problem& problem_;
  GeneralizedEighTask<T, R> task_;
  staging::Status status_;
  Scaling scaling_;
  Matrices<T> factor_, reduced_, halfway_, vectors_;
  Matrices<int32_t> factor_info_;
  int32_t* back_info_ = nullptr;
  Nested<Cholesky> factorise_;
  Nested<TriangularSolve> from_left_, from_right_;
  Nested<Eigh> decompose_;
  std::optional<Nested<TriangularSolve>> back_;
};

constexpr Route kCholesky = by_default("cholesky");
constexpr Route kInvariant = invariant("cholesky_invariant", when_small);

}  // namespace

Algorithms generalized_eigh_algorithms() { return along<ThroughCholesky, kCholesky, kInvariant>(); }

}  // namespace ladnn::cuda::composed
