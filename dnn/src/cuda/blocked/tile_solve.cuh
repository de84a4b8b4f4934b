// One step of a left-looking forward substitution, on one tile. The triangular solves are a chain
// of these, and each block row of a Cholesky or LU factor is one.
#pragma once

#include "cuda/blocked/strip.cuh"
#include "cuda/blocked/tile.cuh"
#include "cuda/launch.cuh"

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

/// A block is one warp, or, where tiles are too few to fill the GPU, a leading warp and this many
/// that split its long sums. Their operands follow the `StepMemory`.
inline constexpr int kSplitWays = 4, kMostTileThreads = (1 + kSplitWays) * kWarpSize;

template <class T>
Grid tile_grid(int64_t tiles, bool split) {
  return follow({tiles, split ? kMostTileThreads : kWarpSize,
                 sizeof(StepMemory<T>) + (split ? kSplitWays * sizeof(Operands<T>) : 0)});
}

LADNN_DEVICE bool leads_block() { return warp_index() == 0; }

/// What this thread came across.
struct StepFindings {
  bool bad_right_side = false, bad_factor = false, bad_result = false, zero_on_diagonal = false;
};

/// Subtracts left * right from the tile that the leading warp has started to fetch. That warp
/// also calls `meanwhile`, with `memory.operands` free.
template <class T, class F>
LADNN_DEVICE StepFindings subtract_product(StepMemory<T>& memory, bool conjugate_tile,
                                           Window<const T> left, Window<const T> right,
                                           F meanwhile) {
  const bool split = warp_count() > 1;
  const int part = split ? warp_index() - 1 : 0;
  const int length =
      split ? round_up(left.cols, kSplitWays * Operands<T>::kDepth) / kSplitWays : left.cols;
  const int first = part < 0 ? left.cols : smaller(part * length, left.cols);
  const TileProduct<T> product(
      left.block(0, first, kTile, length), right.block(first, 0, length, kTile),
      leads_block() ? memory.operands : reinterpret_cast<Operands<T>*>(&memory + 1)[part]);
  if (leads_block()) meanwhile();
  StepFindings found{.bad_factor = product.left_screen.caught()};
  LADNN_NO_UNROLL
  for (int turn = 0; turn < (split ? kSplitWays : 1); ++turn) {
    sync_block();
    if (turn != part) continue;
    found.bad_right_side =
        product.subtract_from(memory.tile, conjugate_tile && turn == 0) && turn == 0;
  }
  sync_block();
  return found;
}

/// Solves for `height` rows of `x` from row `first`, where the rows above them are known. The right
/// side is on its way into `memory.tile`, and the result stays there too.
template <class T>
LADNN_DEVICE StepFindings solve_step(StepMemory<T>& memory, bool conjugate_right_side,
                                     Window<const T> lower, bool unit, Window<T> x, int first,
                                     int height) {
  typename DiagonalBlock<T>::Findings diagonal;
  StepFindings found = subtract_product<T>(
      memory, conjugate_right_side, lower.block(first, 0, height, first), x,
      [&] { diagonal = memory.diagonal.load(lower.block(first, first, height, height), unit); });
  found.bad_factor |= diagonal.non_finite;
  found.zero_on_diagonal = diagonal.zero;
  if (leads_block()) found.bad_result = memory.diagonal.solve(memory.tile, height, unit);
  sync_block();
  memory.tile.rows().store(x.block(first, 0, height, kTile));
  sync_block();
  return found;
}

}  // namespace ladnn::cuda::blocked
