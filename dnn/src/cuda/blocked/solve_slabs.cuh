// Many right-hand sides, cut into slabs of a tile's width. A block takes one down both triangles.
#pragma once

#include "cuda/blocked/substitution_job.cuh"
#include "cuda/blocked/tile_solve.cuh"

namespace ladnn::cuda::blocked {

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
      const StepFindings found = solve_step<T, true>(memory, in.conjugate, sweep.lower, sweep.unit,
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

}  // namespace ladnn::cuda::blocked
