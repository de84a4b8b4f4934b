// A few right-hand sides, with a block for each, which keeps its column in shared memory.
#pragma once

#include "cuda/blocked/strip.cuh"
#include "cuda/blocked/substitution_job.cuh"

namespace ladnn::cuda::blocked {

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

inline constexpr int kMostColumnWarps = 8;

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

}  // namespace ladnn::cuda::blocked
