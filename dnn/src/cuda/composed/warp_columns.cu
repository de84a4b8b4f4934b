// HouseholderProduct and HouseholderApply for batches, where the vendor has only a loop. Columns
// are independent, so a warp takes one through all the reflectors. Each thread keeps to its own
// rows, in shared memory when the column fits there.
#include "cuda/composed/algorithms.h"
#include "cuda/crossovers.h"
#include "cuda/staging/reflectors.h"
#include "cuda/staging/warps.cuh"

namespace ladnn::cuda::composed {
namespace {

constexpr size_t kMostSharedBytes = size_t{32} * 1024;

enum class Multiply { IdentityByQ, ByQ, ByAdjoint };

template <class T>
struct Job {
  Multiply what;
  int64_t m, k, cols, count;
  const T *v, *tau;
  T* c;
  bool in_shared_memory;
};

/// x -= tau * v * (v^H * x), on the rows from `first`.
template <class T>
LADNN_DEVICE void reflect(const T* v, T tau, T* x, int64_t first, int64_t m) {
  T dot = lanes::zero<T>();
  for (int64_t row = first; row < m; row += kWarpSize) {
    dot = lanes::mul_add(lanes::conj(v[row]), x[row], dot);
  }
  const T factor = -tau * reduce(dot, [](T a, T b) { return a + b; });
  for (int64_t row = first; row < m; row += kWarpSize) {
    x[row] = lanes::mul_add(v[row], factor, x[row]);
  }
}

template <class T>
__global__ void reflect_columns(Job<T> job) {
  const int64_t matrix = staging::warp_in_grid() / job.cols;
  const int64_t col = staging::warp_in_grid() % job.cols;
  if (matrix >= job.count) return;
  const int lane = staging::lane_in_warp();
  T* column = job.c + staging::warp_in_grid() * job.m;
  T* x = job.in_shared_memory ? shared_memory<T>() + thread_index() / kWarpSize * job.m : column;
  const bool from_identity = job.what == Multiply::IdentityByQ;
  for (int64_t row = lane; row < job.m; row += kWarpSize) {
    x[row] = from_identity ? lanes::constant<T>(row == col ? 1 : 0) : column[row];
  }

  // Reflectors past a column of the identity leave it as it is.
  const int64_t steps = from_identity && col < job.k ? col + 1 : job.k;
  const bool adjoint = job.what == Multiply::ByAdjoint;
  for (int64_t step = 0; step < steps; ++step) {
    const int64_t i = adjoint ? step : steps - 1 - step, reflector = matrix * job.k + i;
    const T tau = lanes::conj_if(adjoint, job.tau[reflector]);
    if (lanes::is_zero(tau)) continue;
    reflect(job.v + reflector * job.m, tau, x, i - i % kWarpSize + lane, job.m);
  }
  for (int64_t row = lane; row < job.m; row += kWarpSize) column[row] = x[row];
}

template <class T>
class WarpColumns {
 public:
  static BatchRange preferred(const Problem& problem) {
    return crossovers::batched_range(crossovers::kWarpColumns, problem);
  }

 protected:
  WarpColumns(const Problem& problem, WorkspaceBundle& bundle)
      : problem_(problem),
        status_(bundle, problem.batch()),
        reflectors_(problem, bundle, problem.input(1).cols) {}

  void load() const {
    status_.clear(backend_of(problem_));
    reflectors_.load(problem_, status_);
  }
  void multiply(Multiply what, const Matrices<T>& c) const {
    Grid grid = staging::warp_grid(problem_.batch_size() * c.cols);
    const size_t bytes = sizeof(T) * c.rows * staging::kWarpsPerBlock;
    grid.shared_bytes = bytes <= kMostSharedBytes ? bytes : 0;
    launch(backend_of(problem_), reflect_columns<T>, grid,
           {what, c.rows, reflectors_.k, c.cols, problem_.batch_size(), reflectors_.v.data,
            reflectors_.tau.data, c.data, grid.shared_bytes > 0});
  }

  const Problem& problem_;
  staging::Status status_;

 private:
  staging::Reflectors<T> reflectors_;
};

template <class T>
struct Product : WarpColumns<T> {
  Product(const Problem& problem, WorkspaceBundle& bundle)
      : WarpColumns<T>(problem, bundle),
        q(staging::take_column_major<T>(bundle, problem.rows(), problem.cols(), problem.batch())) {}

  void run() const {
    const Problem& problem = this->problem_;
    this->load();
    this->multiply(Multiply::IdentityByQ, q);
    staging::store(backend_of(problem), q, problem.output<T>(0), {.status = this->status_});
    staging::finish(problem, this->status_);
  }

  Matrices<T> q;
};

template <class T>
struct Apply : WarpColumns<T> {
  Apply(const Problem& problem, WorkspaceBundle& bundle)
      : WarpColumns<T>(problem, bundle), c(problem, bundle) {}

  void run() const {
    this->load();
    c.load(this->problem_, this->status_);
    this->multiply(c.by_adjoint() ? Multiply::ByAdjoint : Multiply::ByQ, c.matrices());
    c.store(this->problem_, this->status_);
  }

  staging::Reflected<T> c;
};

constexpr Attribute kAttributes = Attribute::CAPTURABLE | Attribute::BATCH_INVARIANT;

}  // namespace

Algorithms householder_product_algorithms() {
  return {algorithm<Product>("warp_columns", kAttributes)};
}
Algorithms householder_apply_algorithms() {
  return {algorithm<Apply>("warp_columns", kAttributes)};
}

}  // namespace ladnn::cuda::composed
