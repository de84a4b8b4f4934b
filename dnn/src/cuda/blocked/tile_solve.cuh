// One step of a left-looking forward substitution, on one tile. The triangular solves are a chain
// of these, and each block row of a Cholesky or LU factor is one.
#pragma once

#include "cuda/blocked/common.h"
#include "cuda/blocked/tile.cuh"
#include "cuda/launch.cuh"
#include "cuda/small/column_sweep.cuh"

namespace ladnn::cuda::blocked {

/// A lower triangle in shared memory. Whatever lies above it comes along, and is not used.
template <class T>
struct DiagonalBlock {
  cuda::Tile<T, kTile> rows;
  lanes::Divisor<T> divisors[kTile];

  /// What the block holds in this lane's row.
  struct Findings {
    bool zero = false, non_finite = false;
  };

  LADNN_DEVICE Findings load(Window<const T> block, bool unit) {
    const int lane = lane_index();
    fetch_corner<kTile, kTile>(block, [&](int i, int j) { return &rows[i][j]; });
    await_copies();
    sync_warp();
    const T diagonal = unit ? lanes::constant<T>(1) : rows[lane][lane];
    if (!unit) divisors[lane] = lanes::Divisor<T>(diagonal);
    lanes::Screen<Real<T>> screen;
    screen.add(diagonal);
    rows[lane].visit(0, kTile, [&](int j, T entry) {
      if (j < lane) screen.add(entry);
    });
    sync_warp();
    return {lane < block.rows && lanes::is_zero(diagonal), screen.caught()};
  }

  /// Solves with the block that was loaded, of this height.
  LADNN_DEVICE void solve(T (&x)[kTile], int height, bool unit, bool conjugate) const {
    const auto turn = [&](T& entry) { entry = lanes::conj_if(conjugate, entry); };
    lanes::for_each(x, turn);
    ColumnSweep<T, kTile>{
        rows, height, unit ? Triangle::Unit : Triangle::Stored, Triangle::Absent, divisors, nullptr}
        .solve(x);
    lanes::for_each(x, turn);
  }
};

template <class T>
struct StepMemory {
  Tile<T> tile;
  union {
    Operands<T> operands;
    DiagonalBlock<T> diagonal;
  };
};

/// A block is one warp, or, where tiles are too few to fill the GPU, a leading warp and several
/// that split its long sums. Their operands follow the `StepMemory`.
inline constexpr int kMostTileThreads = 256;
/// Keeps registers from admitting fewer warps than shared memory does.
template <class T>
inline constexpr int kFewestTileBlocks = sizeof(T) == 4 ? 2 : 1;

/// For sums of up to `depth` terms, which are split if it is positive.
template <class T>
Grid tile_grid(const CudaBackend& backend, int64_t tiles, int64_t depth) {
  constexpr int64_t kOwn = sizeof(StepMemory<T>), kEach = sizeof(Operands<T>);
  const DeviceLimits& limits = backend.limits();
  const int64_t wanted = tiles <= limits.multiprocessors ? kMostTileThreads / kWarpSize - 1 : 4;
  const int64_t ways = std::min({wanted, ceil_div(depth, Operands<T>::kDepth),
                                 (limits.shared_bytes_per_block - kOwn) / kEach});
  return follow_if_few(
      {tiles, static_cast<int>(1 + ways) * kWarpSize, static_cast<size_t>(kOwn + ways * kEach)});
}

LADNN_DEVICE bool leads_block() { return warp_index() == 0; }

template <class T>
LADNN_DEVICE void clear(Window<T> tile) {
  const auto to_zero = [](int /*i*/, int /*j*/, auto& piece) { piece = {}; };
  for_each_piece(tile, warp_index(), warp_count(), to_zero, to_zero);
}

/// What this thread came across.
struct StepFindings {
  bool bad_right_side = false, bad_factor = false, bad_result = false, zero_on_diagonal = false;
};

/// Subtracts left * right from the tile that the leading warp has started to fetch. That warp
/// also calls `meanwhile`, with `memory.operands` free. `Shortcut` is that of `Feed`.
template <class T, bool Shortcut = false, class F>
LADNN_DEVICE StepFindings subtract_product(StepMemory<T>& memory, bool conjugate_tile,
                                           Window<const T> left, Window<const T> right,
                                           F meanwhile) {
  const int ways = warp_count() > 1 ? warp_count() - 1 : 1;
  const int part = warp_count() > 1 ? warp_index() - 1 : 0;
  const int length =
      ways > 1 ? round_up((left.cols + ways - 1) / ways, Operands<T>::kDepth) : left.cols;
  const int first = part < 0 ? left.cols : smaller(part * length, left.cols);
  const TileProduct<T> product(
      left.block(0, first, kTile, length), right.block(first, 0, length, kTile),
      leads_block() ? memory.operands : reinterpret_cast<Operands<T>*>(&memory + 1)[part],
      std::bool_constant<Shortcut>{});
  if (leads_block()) meanwhile();
  StepFindings found{.bad_factor = product.left_screen.caught()};
  LADNN_NO_UNROLL
  for (int turn = 0; turn < ways; ++turn) {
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
template <class T, bool Shortcut = false>
LADNN_DEVICE StepFindings solve_step(StepMemory<T>& memory, bool conjugate_right_side,
                                     Window<const T> lower, bool unit, Window<T> x, int first,
                                     int height) {
  typename DiagonalBlock<T>::Findings diagonal;
  StepFindings found = subtract_product<T, Shortcut>(
      memory, conjugate_right_side, lower.block(first, 0, height, first), x,
      [&] { diagonal = memory.diagonal.load(lower.block(first, first, height, height), unit); });
  found.bad_factor |= diagonal.non_finite;
  found.zero_on_diagonal = diagonal.zero;
  if (leads_block()) {
    T column[kTile];
    LADNN_UNROLL
    for (int i = 0; i < kTile; ++i) column[i] = memory.tile.at[i][lane_index()];
    memory.diagonal.solve(column, height, unit, lower.conjugate);
    LADNN_UNROLL
    for (int i = 0; i < kTile; ++i) memory.tile.at[i][lane_index()] = column[i];
    found.bad_result = lanes::has_non_finite(column);
  }
  sync_block();
  memory.tile.rows().store(x.block(first, 0, height, kTile));
  sync_block();
  return found;
}

}  // namespace ladnn::cuda::blocked
