// Householder reflections of columns too tall for a block, one pass over memory for each reflector.
// A pass applies one reflector and, in the same read, sums the products with the next over each
// block's run of rows. A small launch between passes adds those sums up, in a fixed order.
#include "cuda/blocked/streamed.h"

#include <utility>

#include "cuda/blocked/common.h"
#include "cuda/blocked/transfer.cuh"
#include "cuda/launch.cuh"
#include "cuda/staging/reflectors.h"
#include "lanes/arrays.h"
#include "lanes/reflector.h"

namespace ladnn::cuda::blocked {
namespace {

using staging::Scaling;

constexpr int kThreads = 256, kWarps = kThreads / kWarpSize, kEach = 8, kRun = kThreads * kEach;
constexpr int kSettlingThreads = 512, kGroupColumns = 32;
constexpr int64_t kNone = -1;

/// All matrices are packed and column-major. In a factorisation `v` and `c` are the same.
template <class T>
struct Pass {
  Matrices<T> v, c, tau;
  /// For each matrix: each column's sum from each run; each column's multiple of v; v's scale.
  T *sums, *multiples, *scales;
  int runs;
  /// Columns are independent unless they become reflectors, so blocks take them in groups.
  int groups;
  bool is_factorisation, adjoint;
  /// Reflector k leaves the columns before k alone.
  bool triangular;
  /// The reflectors that this pass applies and prepares.
  int64_t applied = kNone, next = kNone;

  LADNN_DEVICE bool factors() const { return is_factorisation; }
  LADNN_DEVICE int64_t first_changed_by(int64_t k) const {
    if (k == kNone) return c.cols;
    return triangular ? k + (factors() ? 1 : 0) : 0;
  }
  /// The group's columns, from `first` at the earliest.
  LADNN_DEVICE int64_t begin(int group, int64_t first) const {
    return first > end(group - 1) ? first : end(group - 1);
  }
  LADNN_DEVICE int64_t end(int group) const { return c.cols * (group + 1) / groups; }
  LADNN_DEVICE T* sums_of(int matrix, int64_t col) const {
    return sums + (matrix * c.cols + col) * runs;
  }
};

template <class T>
LADNN_DEVICE T warp_sum(T value) {
  return reduce(value, [](T a, T b) { return a + b; });
}

/// A thread's entries of one column.
template <class T>
struct Entries {
  T at[kEach];

  /// Zeros stand for rows outside (`above`, `rows`), counted from `column`.
  LADNN_DEVICE Entries(const T* column, int64_t above, int64_t rows) {
    LADNN_UNROLL
    for (int i = 0; i < kEach; ++i) {
      const int row = i * kThreads;
      at[i] = row > above && row < rows ? column[row] : lanes::zero<T>();
    }
  }
  LADNN_DEVICE void store(T* column, int64_t above, int64_t rows) const {
    LADNN_UNROLL
    for (int i = 0; i < kEach; ++i) {
      const int row = i * kThreads;
      if (row > above && row < rows) column[row] = at[i];
    }
  }
};

template <class T>
__global__ void __launch_bounds__(kThreads) sweep_rows(const __grid_constant__ Pass<T> pass) {
  await_kernel_ahead();
  const int run = block_index() % pass.runs, group = block_index() / pass.runs % pass.groups;
  const int matrix = block_index() / pass.runs / pass.groups;
  const int64_t top = int64_t{run} * kRun + thread_index(), m = pass.c.rows, rows = m - top;
  T *const v = pass.v.at(matrix) + top, *const c = pass.c.at(matrix) + top;
  const auto tail = [&](int64_t k) {
    return Entries<T>(v + k * m, k - top, k == kNone ? 0 : rows);
  };

  Entries<T> applied = tail(pass.applied), next = tail(pass.factors() ? kNone : pass.next);
  if (pass.factors() && pass.applied != kNone) {
    lanes::multiply(applied.at, pass.scales[matrix]);
    applied.store(v + pass.applied * m, pass.applied - top, rows);
  }
  const int64_t changed = pass.first_changed_by(pass.applied);
  const int64_t first = pass.next == kNone ? changed : pass.next, end = pass.end(group);
  for (int64_t col = pass.begin(group, pass.triangular ? first : 0); col < end; ++col) {
    Entries<T> x(c + col * m, -1, rows);
    if (col >= changed) {
      const T multiple = pass.multiples[matrix * pass.c.cols + col];
      LADNN_UNROLL
      for (int i = 0; i < kEach; ++i) x.at[i] = lanes::mul_add(applied.at[i], multiple, x.at[i]);
      x.store(c + col * m, pass.applied - top, rows);
    }
    if (pass.next == kNone) continue;
    T sum = lanes::zero<T>();
    LADNN_UNROLL
    for (int i = 0; i < kEach; ++i) {
      const int row = i * kThreads;
      if (pass.factors() && col == pass.next && top + row > col) next.at[i] = x.at[i];
      sum = lanes::mul_add(lanes::conj(next.at[i]), x.at[i], sum);
    }
    // Two buffers take turns, so that one barrier is enough.
    T* const of_warps = shared_memory<T>() + col % 2 * kWarps;
    sum = warp_sum(sum);
    if (lane_index() == 0) of_warps[warp_index()] = sum;
    sync_block();
    if (thread_index() > 0) continue;
    for (int warp = 1; warp < kWarps; ++warp) sum = sum + of_warps[warp];
    pass.sums_of(matrix, col)[run] = sum;
  }
}

/// Makes the next reflector if need be, and applies it to its own row. A warp takes each column.
template <class T>
__global__ void __launch_bounds__(kSettlingThreads)
    settle_row(const __grid_constant__ Pass<T> pass) {
  await_kernel_ahead();
  const int matrix = block_index() / pass.groups, group = block_index() % pass.groups;
  const int64_t k = pass.next;
  const auto total = [&](int64_t col) {
    T sum = lanes::zero<T>();
    LADNN_UNROLL_BY_FOUR
    for (int run = lane_index(); run < pass.runs; run += kWarpSize) {
      sum = sum + pass.sums_of(matrix, col)[run];
    }
    return warp_sum(sum);
  };
  const auto head = [&](int64_t col) -> T& { return pass.c.at(matrix)[col * pass.c.rows + k]; };

  T tau, scale = lanes::constant<T>(1);
  if (pass.factors()) {
    const lanes::Reflector<T> h(head(k), lanes::real(total(k)));
    tau = h.tau, scale = h.scale;
    sync_block();
    if (thread_index() == 0) {
      head(k) = T(h.beta), pass.tau.at(matrix)[k] = tau, pass.scales[matrix] = scale;
    }
  } else {
    tau = pass.tau.at(matrix)[k];
  }
  const int64_t first = pass.begin(group, pass.first_changed_by(k)), end = pass.end(group);
  for (int64_t col = first + warp_index(); col < end; col += warp_count()) {
    const T sum = total(col);
    if (lane_index() > 0) continue;
    const T multiple =
        -lanes::conj_if(pass.adjoint, tau) * lanes::mul_add(lanes::conj(scale), sum, head(col));
    pass.multiples[matrix * pass.c.cols + col] = multiple;
    head(col) = head(col) + multiple;
  }
}

template <class T>
class Streamed {
 public:
  static const char* decline(const Problem& problem) { return decline_small(problem); }
  static BatchRange preferred(const Problem& problem) {
    return problem.min_side() <= crossovers::kMostStreamedReflectors ? kAlwaysPreferred
                                                                     : kNeverPreferred;
  }

 protected:
  Streamed(const Problem& problem, WorkspaceBundle& bundle, int64_t cols)
      : problem_(problem),
        backend_(backend_of(problem)),
        status_(bundle, problem.batch()),
        runs_(ceil_div(problem.rows(), kRun)),
        sums_(bundle.take<T>(problem.batch_size(), cols, runs_)),
        multiples_(bundle.take<T>(problem.batch_size(), cols)),
        scales_(bundle.take<T>(problem.batch_size())) {
    limit_blocks(bundle, problem, runs_ * ceil_div(cols, kGroupColumns));
  }

  void reflect(const Matrices<T>& v, const Matrices<T>& tau, const Matrices<T>& c, bool adjoint,
               bool triangular) const {
    const bool factors = &v == &c;
    const auto groups = static_cast<int>(factors ? 1 : ceil_div(c.cols, kGroupColumns));
    Pass<T> pass{v,      c,       tau,     sums_,     multiples_, scales_, static_cast<int>(runs_),
                 groups, factors, adjoint, triangular};
    const int64_t count = problem_.batch_size();
    const Grid sweep = follow({count * groups * runs_, kThreads, 2 * sizeof(T) * kWarps});
    for (int64_t step = 0; step < tau.cols; ++step) {
      pass.next = adjoint ? step : tau.cols - 1 - step;
      launch(backend_, sweep_rows<T>, sweep, pass);
      launch(backend_, settle_row<T>, follow({count * groups, kSettlingThreads}), pass);
      pass.applied = std::exchange(pass.next, kNone);
    }
    launch(backend_, sweep_rows<T>, sweep, pass);
  }

  const Problem& problem_;
  const CudaBackend& backend_;
  Status status_;

 private:
  int64_t runs_;
  T *sums_, *multiples_, *scales_;
};

template <class T>
struct StreamedHouseholder : Streamed<T> {
  StreamedHouseholder(const Problem& problem, WorkspaceBundle& bundle)
      : Streamed<T>(problem, bundle, problem.cols()),
        a(staging::take_column_major<T>(bundle, problem.rows(), problem.cols(), problem.batch())),
        columns(Scaling::per_column(bundle, a.cols, problem.batch(), Scaling::Target::Unit)) {}

  void run() const {
    const auto task = task_of<Householder, T>(this->problem_);
    const Status& status = this->status_;
    status.clear(this->backend_);
    staging::load(this->backend_, task.src, a, {.scaling = columns, .status = status});
    this->reflect(a, task.tau, a, true, true);
    staging::store(this->backend_, a, task.r,
                   {.scaling = columns.inverse().within(Part::upper()), .status = status});
    staging::finish(this->problem_, status);
  }

  Matrices<T> a;
  Scaling columns;
};

template <class T>
struct StreamedProduct : Streamed<T> {
  StreamedProduct(const Problem& problem, WorkspaceBundle& bundle)
      : Streamed<T>(problem, bundle, problem.cols()),
        h(problem, bundle, problem.input(1).cols),
        q(staging::take_column_major<T>(bundle, problem.rows(), problem.cols(), problem.batch())) {}

  void run() const {
    const Problem& problem = this->problem_;
    this->status_.clear(this->backend_);
    h.load(problem, this->status_);
    staging::copy<T>(this->backend_, {}, q, {.diagonal = staging::Diagonal::Ones});
    this->reflect(h.v, h.tau, q, false, true);
    staging::store(this->backend_, q, problem.output<T>(0), {.status = this->status_});
    staging::finish(problem, this->status_, h.verdict());
  }

  staging::Reflectors<T> h;
  Matrices<T> q;
};

template <class T>
struct StreamedApply : Streamed<T> {
  StreamedApply(const Problem& problem, WorkspaceBundle& bundle)
      : Streamed<T>(problem, bundle, task_of<HouseholderApply, T>(problem).columns.out.cols),
        h(problem, bundle, problem.input(1).cols),
        c(problem, bundle) {}

  void run() const {
    this->status_.clear(this->backend_);
    h.load(this->problem_, this->status_);
    c.load(this->problem_, this->status_);
    this->reflect(h.v, h.tau, c.matrices(), c.by_adjoint(), false);
    c.store(this->problem_, this->status_, h.verdict());
  }

  staging::Reflectors<T> h;
  staging::Reflected<T> c;
};

}  // namespace

template <>
Algorithm streamed<Householder>() {
  return algorithm<StreamedHouseholder>("streamed", kAttributes);
}

template <>
Algorithm streamed<HouseholderProduct>() {
  return algorithm<StreamedProduct>("streamed", kAttributes);
}

template <>
Algorithm streamed<HouseholderApply>() {
  return algorithm<StreamedApply>("streamed", kAttributes);
}

}  // namespace ladnn::cuda::blocked
