// A few right-hand sides, with a block for each, which keeps its column in shared memory.
#pragma once

#include "cuda/blocked/strip.cuh"
#include "cuda/blocked/substitution_job.cuh"

namespace ladnn::cuda::blocked {

/// A warp's work on one tile of a triangle, with a lane for each row.
template <class T>
class TileRows {
 public:
  /// Has seen the entries of the triangle.
  lanes::Screen<Real<T>> inputs;

  LADNN_DEVICE explicit TileRows(Tile<T>& tile) : tile_(tile) {}

  /// Starts to bring the tile for the next `read` or `solve`.
  LADNN_DEVICE void fetch(Window<const T> block) {
    sync_warp();
    tile_.fetch(block);
  }

  LADNN_DEVICE Strip<T, kTile> read(bool conjugate) {
    await_tile();
    Strip<T, kTile> entries;
    entries.read(tile_.at[lane_index()], kTile, conjugate);
    inputs.add(entries.a);
    return entries;
  }

  /// `known` has `count` unknowns, and then zeros.
  static LADNN_DEVICE T dot(const Strip<T, kTile>& entries, const T* known, int count) {
    T sums[4] = {};
    entries.visit(known, count, [&](int k, T value) {
      sums[k % 4] = lanes::mul_add(entries.a[k], value, sums[k % 4]);
    });
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  /// The lane's unknown, for the diagonal tile at `first` and the lane's right side `own`.
  LADNN_DEVICE T solve(const Sweep<T>& sweep, int first, int height, T own, uint32_t* rank) {
    constexpr int kGroup = Strip<T, kTile>::kGroup;
    const int lane = lane_index();
    const bool conjugate = sweep.lower.conjugate;
    await_tile();
    const T diagonal = lane < height && !sweep.unit
                           ? lanes::conj_if(conjugate, tile_.at[lane][lane])
                           : lanes::constant<T>(1);
    if (lanes::is_zero(diagonal)) {
      staging::report(rank, Fault::BadDiagonal, sweep.actual_row(first + lane) + 1);
    }
    inputs.add(diagonal);
    const lanes::Divisor<T> divisor(diagonal);
    const auto substitute = [&](auto divide) {
      LADNN_NO_UNROLL
      for (int group = 0; group < height; group += kGroup) {
        Strip<T, kGroup>::visit(tile_.at[lane] + group, kGroup, [&](int k, T entry) {
          // Masking the entry keeps a branch out of the chain of steps.
          entry =
              lanes::select(lane > group + k, lanes::conj_if(conjugate, entry), lanes::zero<T>());
          inputs.add(entry);
          own = lanes::mul_add(-entry, shuffle(divide(own), group + k), own);
        });
      }
      return divide(own);
    };
    if (sweep.unit) return substitute([](T x) { return x; });
    return substitute([&](T x) { return divisor.divide(x); });
  }

 private:
  static LADNN_DEVICE void await_tile() {
    await_copies();
    sync_warp();
  }

  Tile<T>& tile_;
};

/// One right-hand side. After each diagonal tile, the block's warps share the tiles below it.
template <class T>
class ColumnSolver {
 public:
  static size_t shared_bytes(int warps, int n) {
    return warps * sizeof(Tile<T>) + (n + kTile) * sizeof(T);
  }

  /// The column, in its own order.
  T* const x = reinterpret_cast<T*>(block_memory<Tile<T>>() + warp_count()) + kTile;
  TileRows<T> rows{block_memory<Tile<T>>()[warp_index()]};

  LADNN_DEVICE void sweep(const Sweep<T>& sweep, uint32_t* rank) {
    const int n = sweep.lower.rows;
    LADNN_NO_UNROLL
    for (int first = 0; first < n; first += sweep.height_at(first)) {
      const int height = sweep.height_at(first);
      if (warp_index() == 0) solve_diagonal(sweep, first, height, rank);
      sync_block();
      LADNN_NO_UNROLL
      for (int row = first + height + warp_index() * kTile; row < n; row += thread_count()) {
        rows.fetch(sweep.lower.block(row, first, kTile, height));
        T& target = x[sweep.actual_row(row + lane_index())];
        target = target - rows.dot(rows.read(sweep.lower.conjugate), known(), height);
      }
      sync_block();
    }
  }

 private:
  /// The unknowns that the latest diagonal tile gave, padded with zeros.
  LADNN_DEVICE T* known() const { return x - kTile; }

  LADNN_DEVICE void solve_diagonal(const Sweep<T>& sweep, int first, int height, uint32_t* rank) {
    const int lane = lane_index(), row = sweep.actual_row(first + lane);
    const bool live = lane < height;
    rows.fetch(sweep.lower.block(first, first, height, height));
    const T own = rows.solve(sweep, first, height, live ? x[row] : lanes::zero<T>(), rank);
    known()[lane] = live ? own : lanes::zero<T>();
    if (live) x[row] = own;
  }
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
    solver.rows.inputs.add(solver.x[i]);
  }
  sync_block();
  job.for_each_sweep(matrix,
                     [&](const Sweep<T>& sweep) { solver.sweep(sweep, job.ranks + matrix); });
  if (solver.rows.inputs.caught()) staging::report(job.ranks + matrix, Fault::NonFinite);

  const Window<T> out = whole(job.task.columns.out, matrix);
  order = job.order(matrix, true);
  for (int i = thread_index(); i < out.rows; i += thread_count()) {
    if (lanes::has_non_finite(solver.x[i])) staging::report(job.ranks + matrix, Fault::Overflow);
    out(order ? order[i] : i, col) = solver.x[i];
  }
}

}  // namespace ladnn::cuda::blocked
