// One step of a left-looking forward substitution, on one tile. The triangular solves are a chain
// of these, and each block row of a Cholesky or LU factor is one.
#pragma once

#include "cuda/blocked/strip.cuh"
#include "cuda/blocked/tile.cuh"

namespace ladnn::cuda::blocked {

/// A lower triangle in shared memory. Line k holds column k from the diagonal down.
template <class T>
struct DiagonalBlock {
  Tile<T> lines;
  lanes::Divisor<T> divisors[kTile];

  /// What the block holds in this lane's column.
  struct Findings {
    bool zero = false, non_finite = false;
  };

  LADNN_DEVICE Findings load(Window<const T> block, bool unit) {
    const int lane = lane_index();
    for_each_entry(block, 0, 1, [&](int i, int k, const T& entry) {
      if (i >= k) copy_async(&lines.at[k][i - k], &entry);
    });
    await_copies();
    sync_warp();
    if (unit) lines.at[lane][0] = lanes::constant<T>(1);
    Strip<T, kTile> column;
    column.read(lines.at[lane], block.rows - lane, block.conjugate);
    if (lanes::kIsComplex<T> && block.conjugate) column.write(lines.at[lane], kTile);
    divisors[lane] = lanes::Divisor<T>(column.a[0]);
    sync_warp();
    return {lane < block.rows && lanes::is_zero(column.a[0]), lanes::has_non_finite(column.a)};
  }

  /// Each lane solves for its column of `x`. Returns whether that holds NaN or Inf afterwards.
  LADNN_DEVICE bool solve(Tile<T>& x, int height, bool unit) const {
    const int lane = lane_index();
    Strip<T, kTile> column;
    LADNN_UNROLL
    for (int i = 0; i < kTile; ++i) column.a[i] = x.at[i][lane];
    lanes::Screen<Real<T>> screen;
    LADNN_NO_UNROLL
    for (int k = 0; k < height; ++k) {
      const T known = unit ? column.a[0] : divisors[k].divide(column.a[0]);
      x.at[k][lane] = known;
      screen.add(known);
      column.eliminate(lines.at[k], known, height - k);
    }
    sync_warp();
    return screen.caught();
  }
};

template <class T>
struct StepMemory {
  Tile<T> tile;
  union {
    Operands<T> operands;
    DiagonalBlock<T> diagonal;
    Tile<T> second_tile;
  };
};

/// What this lane came across.
struct StepFindings {
  bool bad_right_side, bad_factor, bad_result, zero_on_diagonal;
};

/// Solves for `height` rows of `x` from row `first`, where the rows above them are known. The right
/// side is on its way into `memory.tile`, and the result stays there too.
template <class T>
LADNN_DEVICE StepFindings solve_step(StepMemory<T>& memory, bool conjugate_right_side,
                                     Window<const T> lower, bool unit, Window<T> x, int first,
                                     int height) {
  const TileProduct<T> product(lower.block(first, 0, height, first), x, memory.operands);
  const bool bad_right_side = product.subtract_from(memory.tile, conjugate_right_side);
  const auto diagonal = memory.diagonal.load(lower.block(first, first, height, height), unit);
  const bool bad_result = memory.diagonal.solve(memory.tile, height, unit);
  memory.tile.rows().store(x.block(first, 0, height, kTile));
  sync_warp();
  return {bad_right_side, product.left_screen.caught() || diagonal.non_finite, bad_result,
          diagonal.zero};
}

}  // namespace ladnn::cuda::blocked
