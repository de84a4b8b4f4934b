// HermitianFunction as Eigh of the scaled matrix, f of its values, and a product.
#include "cuda/composed/algorithms.h"
#include "cuda/composed/weighing.cuh"
#include "cuda/product.h"

namespace ladnn::cuda::composed {
namespace {

/// A warp for each matrix. `magnitudes` comes with the input's scaling, and leaves with the
/// weights'.
template <class T, class R>
__global__ void evaluate(const __grid_constant__ HermitianFunctionTask<T> task, const R* values,
                         int32_t* magnitudes, T* weights, uint32_t* ranks) {
  const int64_t matrix = staging::warp_in_grid(), n = task.src.rows;
  if (matrix >= task.src.batch.size()) return;
  const R* w = values + matrix * n;
  const R scale = unit_scale_of<R>(magnitudes[matrix]), largest = lanes::max(-w[0], w[n - 1]);
  bool cramped = false;
  for (int64_t k = lane_index(); k < n; k += kWarpSize)
    cramped |= lanes::room_for(task, w[k], scale) != 1;
  const R room = ballot(cramped) ? lanes::kRoom<R> : R(1);
  lanes::Status<R> status;
  for (int64_t k = lane_index(); k < n; k += kWarpSize) {
    weights[matrix * n + k] = T(lanes::function_of(task, w[k], largest, scale, status, room));
  }
  if (status.failed()) staging::report(ranks + matrix, staging::Fault::OutsideDomain);
  sync_warp();
  if (lane_index() == 0) magnitudes[matrix] = lanes::high_word(lanes::inverse_scale(room));
}

template <class T>
class ThroughEigh {
  using R = lanes::Real<T>;

 public:
  ThroughEigh(const Problem& problem, WorkspaceBundle& bundle, const Route& route)
      : problem_(problem),
        task_(task_of<HermitianFunction, T>(problem)),
        status_(bundle, problem.batch()),
        scaling_(
            staging::Scaling::per_matrix(bundle, problem.batch(), staging::Scaling::Target::Unit)),
        scaled_(
            staging::take_row_major<T>(bundle, problem.rows(), problem.rows(), problem.batch())),
        vectors_(
            staging::take_row_major<T>(bundle, problem.rows(), problem.rows(), problem.batch())),
        values_(staging::take_row_major<R>(bundle, 1, problem.rows(), problem.batch())),
        weights_(bundle.take<T>(problem.batch_size(), problem.rows())),
        multiply_(problem, bundle, is_invariant(route)),
        decompose_(problem, bundle, route.attributes,
                   {scaled_, values_, vectors_, info_operand(status_.reported, problem.batch())}) {}

  void run() const {
    const CudaBackend& backend = backend_of(problem_);
    status_.clear(backend);
    staging::load(backend, task_.src, scaled_,
                  {.part = Part::lower(),
                   .diagonal = staging::Diagonal::Real,
                   .scaling = scaling_,
                   .status = status_,
                   .spares_rest = true});
    decompose_.run();
    launch(backend, evaluate<T, R>, staging::warp_grid(problem_.batch_size()), task_, values_.data,
           scaling_.magnitudes.data, weights_, status_.ranks);
    weigh_columns(backend, vectors_, weights_, task_.dst);
    multiply_(1, task_.dst, vectors_.adjoint(), 0, scaled_);
    staging::store(backend, scaled_, task_.dst,
                   {.part = Part::lower(),
                    .diagonal = staging::Diagonal::Real,
                    .scaling = scaling_.inverse(),
                    .status = status_,
                    .mirrors = true});
    staging::finish(problem_, status_);
  }

 private:
  const Problem& problem_;
  HermitianFunctionTask<T> task_;
  staging::Status status_;
  staging::Scaling scaling_;
  Matrices<T> scaled_, vectors_;
  Matrices<R> values_;
  T* weights_;
  Multiplier<T> multiply_;
  Nested<Eigh> decompose_;
};

constexpr Route kEigh = by_default("eigh");
constexpr Route kInvariant = invariant("eigh_invariant", when_small);

}  // namespace

Algorithms hermitian_function_algorithms() { return along<ThroughEigh, kEigh, kInvariant>(); }

}  // namespace ladnn::cuda::composed
