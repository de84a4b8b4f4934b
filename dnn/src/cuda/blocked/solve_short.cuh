// Many right-hand sides of a matrix just past a tile, whose second row of tiles would be nearly
// empty. A block keeps the factors in shared memory, and each thread a column in its registers.
#pragma once

#include "cuda/blocked/substitution_job.cuh"
#include "cuda/small/column_sweep.cuh"

namespace ladnn::cuda::blocked {

inline constexpr int kShortSide = 40, kShortColumns = 64;

template <class T>
struct ShortFactors {
  cuda::Tile<T, kShortSide> tile;
  lanes::Divisor<T> lower_diagonal[kShortSide], upper_diagonal[kShortSide];
  int in_rows[kShortSide], out_rows[kShortSide];

  LADNN_DEVICE void load(const Job<T>& job, int matrix) {
    const Window<const T> src = whole(job.task.src, matrix);
    const int i = thread_index();
    if (i < kShortSide) {
      LADNN_UNROLL
      for (Pack<T>& pack : tile[i].packs) pack = {};
      const int32_t *before = job.order(matrix, false), *after = job.order(matrix, true);
      in_rows[i] = before && i < src.rows ? before[i] : i;
      out_rows[i] = after && i < src.rows ? after[i] : i;
    }
    sync_block();
    fetch(src, job.task.part(), job.task.mirrored);
    if (i < kShortSide) settle_row(i, job.task, job.ranks + matrix);
    sync_block();
  }

 private:
  LADNN_DEVICE void fetch(Window<const T> src, Part part, bool mirrored) {
    const int step_down = kShortColumns / src.cols, step_across = kShortColumns % src.cols;
    int i = thread_index() / src.cols, j = thread_index() % src.cols;
    LADNN_NO_UNROLL
    while (i < src.rows) {
      if (part.contains(i, j)) copy_async(&tile[i][j], &src(i, j));
      if (mirrored && i > j) copy_async(&tile[j][i], &src(i, j));
      j += step_across;
      i += step_down + (j >= src.cols ? 1 : 0);
      j -= j >= src.cols ? src.cols : 0;
    }
    await_copies();
    sync_block();
  }

  LADNN_DEVICE void settle_row(int i, const SubstitutionTask<T>& task, uint32_t* rank) {
    lanes::Screen<Real<T>> screen;
    tile[i].visit(0, kShortSide, [&](int j, T entry) {
      screen.add(entry);
      if constexpr (lanes::kIsComplex<T>) {
        tile[i][j] = lanes::conj_if(task.src.conjugate != (task.mirrored && j > i), entry);
      }
    });
    if (screen.caught()) staging::report(rank, Fault::NonFinite);
    const T diagonal = tile[i][i];
    if (task.has_diagonal() && i < task.src.rows && lanes::is_zero(diagonal)) {
      staging::report(rank, Fault::BadDiagonal, i + 1);
    }
    lower_diagonal[i] = lanes::Divisor<T>(diagonal);
    upper_diagonal[i] = lanes::Divisor<T>(lanes::conj_if(task.mirrored, diagonal));
  }
};

template <class T>
__global__ void __launch_bounds__(kShortColumns) solve_short(const __grid_constant__ Job<T> job) {
  await_kernel_ahead();
  const int matrix = block_index() / job.blocks_per_matrix;
  const int col = block_index() % job.blocks_per_matrix * kShortColumns + thread_index();
  auto& factors = *block_memory<ShortFactors<T>>();
  factors.load(job, matrix);
  const Window<const T> in = whole(job.task.columns.in, matrix);
  const Window<T> out = whole(job.task.columns.out, matrix);
  if (col >= out.cols) return;

  T x[kShortSide];
  const T* from = &in(0, col);
  LADNN_UNROLL
  for (int i = 0; i < kShortSide; ++i) {
    x[i] = i < kTile || i < in.rows
               ? lanes::conj_if(in.conjugate, from[factors.in_rows[i] * in.row_stride])
               : lanes::zero<T>();
  }
  if (lanes::has_non_finite(x)) staging::report(job.ranks + matrix, Fault::NonFinite);
  ColumnSweep<T, kShortSide>{factors.tile,           in.rows,
                             job.task.lower,         job.task.upper,
                             factors.lower_diagonal, factors.upper_diagonal}
      .solve(x);
  if (lanes::has_non_finite(x)) staging::report(job.ranks + matrix, Fault::Overflow);
  T* to = &out(0, col);
  LADNN_UNROLL
  for (int i = 0; i < kShortSide; ++i) {
    if (i < kTile || i < out.rows)
      to[factors.out_rows[i] * out.row_stride] = lanes::conj_if(out.conjugate, x[i]);
  }
}

}  // namespace ladnn::cuda::blocked
