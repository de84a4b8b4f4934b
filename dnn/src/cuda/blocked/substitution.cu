// Solves with given factors past 32 x 32, both triangles in one launch. An upper triangle is swept
// as the lower one of the rotated matrix. Many right-hand sides are cut into slabs of a tile's
// width, a warp for each; a few get a block each, which keeps its column in shared memory.
#include <utility>

#include "cuda/blocked/common.h"
#include "cuda/blocked/strip.cuh"
#include "cuda/blocked/tile_solve.cuh"
#include "cuda/launch.cuh"
#include "cuda/staging/copy.h"
#include "cuda/staging/status.cuh"

namespace ladnn::cuda::blocked {
namespace {

/// A column of the widest type, and a tile, fit the shared memory of every supported GPU.
constexpr int kLargestSide = 4096;

/// Turns swaps into the row that ends up at each position. One that is out of range is left out.
__global__ void __launch_bounds__(kWarpSize)
    order_rows(const __grid_constant__ Matrices<const int32_t> pivots, int32_t* orders,
               uint32_t* ranks) {
  await_kernel_ahead();
  const int matrix = block_index(), n = static_cast<int>(pivots.cols);
  int32_t *order = block_memory<int32_t>(), *partners = order + n;
  for (int i = lane_index(); i < n; i += kWarpSize) {
    const int32_t given = pivots.at(matrix)[i * pivots.col_stride];
    const bool valid = given >= 1 && given <= n;
    if (!valid) staging::report(ranks + matrix, Fault::BadPivot);
    order[i] = i;
    partners[i] = valid ? given - 1 : i;
  }
  sync_warp();
  for (int i = 0; i < n && lane_index() == 0; ++i) {
    const int32_t partner = partners[i], moved = order[partner];
    order[partner] = order[i];
    order[i] = moved;
  }
  sync_warp();
  for (int i = lane_index(); i < n; i += kWarpSize) orders[int64_t{matrix} * n + i] = order[i];
}

/// One triangle, seen as a lower one.
template <class T>
struct Sweep {
  Window<const T> lower;
  bool backward, unit, is_first, is_last;

  template <class U>
  LADNN_DEVICE Window<U> oriented(Window<U> columns) const {
    return backward ? columns.upside_down() : columns;
  }
  LADNN_DEVICE int actual_row(int row) const { return backward ? lower.rows - 1 - row : row; }
  /// The short block comes first, where it has no sum to make.
  LADNN_DEVICE int height_at(int first) const {
    return first == 0 ? (lower.rows - 1) % kTile + 1 : kTile;
  }
};

template <class T>
struct Job {
  SubstitutionTask<T> task;
  const int32_t* orders;
  /// Where slabs are solved: the output, unless its rows are still to be moved.
  Matrices<T> work;
  uint32_t* ranks;
  int blocks_per_matrix;

  LADNN_DEVICE const int32_t* order(int matrix, bool last) const {
    return orders && task.swaps_last == last ? orders + matrix * task.src.rows : nullptr;
  }

  template <class F>
  LADNN_DEVICE void for_each_sweep(int matrix, F f) const {
    const int first = task.lower == Triangle::Absent, last = task.upper != Triangle::Absent;
    LADNN_NO_UNROLL
    for (int backward = first; backward <= last; ++backward) {
      Window<const T> a = whole(task.src, matrix);
      if (backward) a = (task.mirrored ? a.transposed().conjugated() : a).rotated();
      f(Sweep<T>{a, backward != 0, (backward ? task.upper : task.lower) == Triangle::Unit,
                 backward == first, backward == last});
    }
  }
};

template <class T>
__global__ void __launch_bounds__(kMostTileThreads, kFewestTileBlocks<T>)
    solve_slabs(const __grid_constant__ Job<T> job) {
  await_kernel_ahead();
  const int matrix = block_index() / job.blocks_per_matrix, n = static_cast<int>(job.task.src.rows);
  const int col = block_index() % job.blocks_per_matrix * kTile;
  auto& memory = *block_memory<StepMemory<T>>();
  uint32_t* rank = job.ranks + matrix;
  const Window<T> x = whole(job.work, matrix).block(0, col, n, kTile);
  job.for_each_sweep(matrix, [&](const Sweep<T>& sweep) {
    const Window<const T> in =
        sweep.is_first ? whole(job.task.columns.in, matrix).block(0, col, n, kTile) : x;
    const int32_t* order = sweep.is_first ? job.order(matrix, false) : nullptr;
    LADNN_NO_UNROLL
    for (int first = 0; first < n; first += sweep.height_at(first)) {
      const int height = sweep.height_at(first);
      if (leads_block() && order) {
        memory.tile.gather(in, order + first, height);
      } else if (leads_block()) {
        memory.tile.fetch(sweep.oriented(in).block(first, 0, height, kTile));
      }
      const StepFindings found = solve_step(memory, in.conjugate, sweep.lower, sweep.unit,
                                            sweep.oriented(x), first, height);
      if (found.bad_factor || (found.bad_right_side && sweep.is_first))
        staging::report(rank, Fault::NonFinite);
      if (found.bad_result) staging::report(rank, Fault::Overflow);
      if (found.zero_on_diagonal)
        staging::report(rank, Fault::BadDiagonal, sweep.actual_row(first + lane_index()) + 1);
    }
  });
  if (const int32_t* order = job.order(matrix, true)) {
    const Window<T> out = whole(job.task.columns.out, matrix).block(0, col, n, kTile);
    for_each_entry(x, [&](int i, int j, T entry) { out(order[i], j) = entry; });
  }
}

/// One right-hand side. After each diagonal tile, the block's warps share the tiles below it.
template <class T>
class ColumnSolver {
 public:
  static size_t shared_bytes(int warps, int n) {
    return warps * sizeof(Tile<T>) + (n + kTile) * sizeof(T);
  }

  /// The column, in its own order.
  T* const x = reinterpret_cast<T*>(block_memory<Tile<T>>() + warp_count()) + kTile;
  lanes::Screen<Real<T>> inputs;

  LADNN_DEVICE void sweep(const Sweep<T>& sweep, uint32_t* rank) {
    const int n = sweep.lower.rows;
    LADNN_NO_UNROLL
    for (int first = 0; first < n; first += sweep.height_at(first)) {
      const int height = sweep.height_at(first);
      if (warp_index() == 0) solve_diagonal(sweep, first, height, rank);
      sync_block();
      LADNN_NO_UNROLL
      for (int row = first + height + warp_index() * kTile; row < n; row += thread_count()) {
        fetch(sweep.lower.block(row, first, kTile, height));
        T sum = lanes::zero<T>();
        Strip<T, kTile> entries;
        entries.read(tile_.at[lane_index()], kTile, sweep.lower.conjugate);
        inputs.add(entries.a);
        entries.visit(known(), height,
                      [&](int k, T value) { sum = lanes::mul_add(entries.a[k], value, sum); });
        T& target = x[sweep.actual_row(row + lane_index())];
        target = target - sum;
      }
      sync_block();
    }
  }

 private:
  /// The unknowns that the latest diagonal tile gave, padded with zeros.
  LADNN_DEVICE T* known() const { return x - kTile; }

  LADNN_DEVICE void fetch(Window<const T> block) {
    sync_warp();
    tile_.fetch(block);
    await_copies();
    sync_warp();
  }

  LADNN_DEVICE void solve_diagonal(const Sweep<T>& sweep, int first, int height, uint32_t* rank) {
    const int lane = lane_index(), row = sweep.actual_row(first + lane);
    const bool live = lane < height, conjugate = sweep.lower.conjugate;
    fetch(sweep.lower.block(first, first, height, height));
    const T diagonal = live && !sweep.unit ? lanes::conj_if(conjugate, tile_.at[lane][lane])
                                           : lanes::constant<T>(1);
    if (lanes::is_zero(diagonal)) staging::report(rank, Fault::BadDiagonal, row + 1);
    inputs.add(diagonal);
    const lanes::Divisor<T> divisor(diagonal);
    T own = live ? x[row] : lanes::zero<T>();
    Strip<T, kTile>::visit(tile_.at[lane], height, [&](int k, T entry) {
      const T value = shuffle(sweep.unit ? own : divisor.divide(own), k);
      if (lane <= k) return;
      inputs.add(entry);
      own = lanes::mul_add(-lanes::conj_if(conjugate, entry), value, own);
    });
    if (!sweep.unit) own = divisor.divide(own);
    known()[lane] = live ? own : lanes::zero<T>();
    if (live) x[row] = own;
  }

  Tile<T>& tile_ = block_memory<Tile<T>>()[warp_index()];
};

constexpr int kMostColumnWarps = 8;

template <class T>
__global__ void __launch_bounds__(kMostColumnWarps* kWarpSize)
    solve_columns(const __grid_constant__ Job<T> job) {
  await_kernel_ahead();
  const int matrix = block_index() / job.blocks_per_matrix,
            col = block_index() % job.blocks_per_matrix;
  const Window<const T> in = whole(job.task.columns.in, matrix);
  ColumnSolver<T> solver;
  const int32_t* order = job.order(matrix, false);
  for (int i = thread_index(); i < in.rows; i += thread_count()) {
    solver.x[i] = lanes::conj_if(in.conjugate, in(order ? order[i] : i, col));
    solver.inputs.add(solver.x[i]);
  }
  sync_block();
  job.for_each_sweep(matrix,
                     [&](const Sweep<T>& sweep) { solver.sweep(sweep, job.ranks + matrix); });
  if (solver.inputs.caught()) staging::report(job.ranks + matrix, Fault::NonFinite);

  const Window<T> out = whole(job.task.columns.out, matrix);
  order = job.order(matrix, true);
  for (int i = thread_index(); i < out.rows; i += thread_count()) {
    if (lanes::has_non_finite(solver.x[i])) staging::report(job.ranks + matrix, Fault::Overflow);
    out(order ? order[i] : i, col) = solver.x[i];
  }
}

template <class Opr, class T>
class TiledSubstitution {
 public:
  static const char* decline(const Problem& problem) {
    if (task_of<Opr, T>(problem).columns.out.cols > INT32_MAX / 2)
      return "it takes under 2^30 right-hand sides";
    return decline_outside(problem, kLargestSide, "it takes sides up to 4096");
  }
  static BatchRange preferred(const Problem& problem) {
    if (task_of<Opr, T>(problem).columns.out.cols >= crossovers::kSlabsToFillDevice * kTile) {
      return crossovers::when_large(problem);
    }
    return crossovers::batched_range(crossovers::kTiledSubstitution, problem);
  }
  /// Single columns have no sums to split.
  static int64_t tiles(const Problem& problem) {
    const int64_t cols = task_of<Opr, T>(problem).columns.out.cols;
    return cols <= crossovers::kColumnsSolvedSingly ? INT64_MAX : ceil_div(cols, kTile);
  }

  bool split = false;

  TiledSubstitution(const Problem& problem, WorkspaceBundle& bundle)
      : problem_(problem),
        task_(task_of<Opr, T>(problem)),
        status_(bundle, problem.batch()),
        n_(static_cast<int>(problem.rows())),
        work_(task_.columns.out) {
    limit_blocks(bundle, problem, blocks_per_matrix());
    if (task_.pivots.cols > 0) orders_ = bundle.take<int32_t>(problem.batch_size(), n_);
    if (task_.swaps_last && !by_columns()) {
      work_ = staging::take_row_major<T>(bundle, n_, work_.cols, problem.batch());
    }
  }

  void run() const {
    const CudaBackend& backend = backend_of(problem_);
    const int64_t count = problem_.batch_size(), blocks = count * blocks_per_matrix();
    status_.clear(backend);
    if (orders_) {
      launch(backend, order_rows, follow_if_few({count, kWarpSize, 2 * sizeof(int32_t) * n_}),
             task_.pivots, orders_, status_.ranks);
    }
    const Job<T> job{task_, orders_, work_, status_.ranks, blocks_per_matrix()};
    if (by_columns()) {
      int warps = std::clamp(n_ / (2 * kTile), 1, kMostColumnWarps);
      while (std::cmp_greater(ColumnSolver<T>::shared_bytes(warps, n_),
                              backend.limits().shared_bytes_per_block))
        --warps;
      launch(backend, solve_columns<T>,
             follow_if_few({blocks, warps * kWarpSize, ColumnSolver<T>::shared_bytes(warps, n_)}),
             job);
    } else {
      launch(backend, solve_slabs<T>, tile_grid<T>(blocks, split), job);
    }
    staging::finish(problem_, status_);
  }

 private:
  bool by_columns() const { return work_.cols <= crossovers::kColumnsSolvedSingly; }
  int blocks_per_matrix() const {
    return by_columns() ? static_cast<int>(work_.cols) : tiles_in(work_.cols);
  }

  const Problem& problem_;
  SubstitutionTask<T> task_;
  Status status_;
  int n_;
  Matrices<T> work_;
  int32_t* orders_ = nullptr;
};

template <class Opr>
struct SubstitutionFor {
  template <class T>
  using Impl = TiledSubstitution<Opr, T>;
  static Algorithms list() { return {Split<Impl>::entry(), algorithm<Impl>("tiled", kAttributes)}; }
};

}  // namespace

template <>
Algorithms algorithms<LUSolve>() {
  return SubstitutionFor<LUSolve>::list();
}

template <>
Algorithms algorithms<TriangularSolve>() {
  return SubstitutionFor<TriangularSolve>::list();
}

template <>
Algorithms algorithms<CholeskySolve>() {
  return SubstitutionFor<CholeskySolve>::list();
}

}  // namespace ladnn::cuda::blocked
