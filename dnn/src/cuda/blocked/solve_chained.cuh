// Substitution as a chain. Each single right-hand side, or each slab of them, has a link for every
// row of tiles of every triangle.
#pragma once

#include "cuda/blocked/solve_columns.cuh"
#include "cuda/blocked/tile_link.cuh"
#include "cuda/mail.cuh"

namespace ladnn::cuda::blocked {

/// All right-hand sides of all matrices advance together.
struct SolvePlace {
  /// The column or slab, counted through the batch, and within its matrix.
  int strand, matrix, slab;
  /// The links that the strand has ahead of this one, and where that leaves it.
  int step, sweep, first;

  template <class T>
  LADNN_DEVICE SolvePlace(const Job<T>& job, int link) {
    const int tiles = tiles_in(job.task.src.rows);
    const int strands = static_cast<int>(gridDim.x) / (job.sweeps() * tiles);
    strand = link % strands, step = link / strands;
    matrix = strand / job.blocks_per_matrix, slab = strand % job.blocks_per_matrix;
    sweep = step < tiles ? 0 : 1, first = (step - sweep * tiles) * kTile;
  }
};

/// A single column's unknowns from each triangle. As letters they arrive sooner than a flag and
/// then the values would.
template <class T>
class ColumnMail {
 public:
  static LADNN_PORTABLE int64_t words(int n) {
    return int64_t{2} * round_up(n, kTile) * sizeof(Letter<T>) / sizeof(uint32_t);
  }

  LADNN_DEVICE ColumnMail(Links links, int strand, int n)
      : mail_(reinterpret_cast<uint64_t*>(links.words + strand * words(n))),
        pitch_(round_up(n, kTile)) {}

  LADNN_DEVICE void post(int sweep, int row, T value) const { slot(sweep, row).post(value, 1); }
  LADNN_DEVICE T await(int sweep, int row) const {
    for (;; let_others_run()) {
      const Letter<T> letter = slot(sweep, row).peek();
      if (letter.is_from(1)) return letter.value();
    }
  }

 private:
  LADNN_DEVICE Slot<T> slot(int sweep, int row) const {
    return Slot<T>::in(mail_, sweep * pitch_ + row);
  }

  uint64_t* mail_;
  int pitch_;
};

template <class T>
struct ColumnLinkMemory {
  Tile<T> tile;
  T known[kTile];
};

/// A block is one warp.
template <class T>
__global__ void __launch_bounds__(kWarpSize)
    link_columns(const __grid_constant__ Job<T> job, Links links) {
  await_kernel_ahead();
  const int lane = lane_index(), n = static_cast<int>(job.task.src.rows);
  const SolvePlace place(job, draw_for_warp(links));
  const Sweep<T> sweep = job.sweep(place.matrix, place.sweep);
  const ColumnMail<T> mail(links, place.strand, n);
  uint32_t* const rank = job.ranks + place.matrix;
  auto& memory = *block_memory<ColumnLinkMemory<T>>();
  TileRows<T> rows(memory.tile);
  const int row = sweep.actual_row(place.first + lane), height = smaller(kTile, n - place.first);
  const bool live = lane < height;

  rows.fetch(sweep.lower.block(place.first, 0, kTile, kTile));
  T own = lanes::zero<T>();
  if (live && sweep.is_first) {
    const Window<const T> in = whole(job.task.columns.in, place.matrix);
    const int32_t* order = job.order(place.matrix, false);
    own = lanes::conj_if(in.conjugate, in(order ? order[row] : row, place.slab));
    rows.inputs.add(own);
  } else if (live) {
    own = mail.await(0, row);
  }
  LADNN_NO_UNROLL
  for (int col = 0; col < place.first; col += kTile) {
    const Strip<T, kTile> entries = rows.read(sweep.lower.conjugate);
    rows.fetch(sweep.lower.block(place.first, col + kTile, kTile, kTile));
    memory.known[lane] = mail.await(place.sweep, sweep.actual_row(col + lane));
    sync_warp();
    own = own - rows.dot(entries, memory.known, kTile);
  }
  own = rows.solve(sweep, place.first, height, own, rank);
  if (live) mail.post(place.sweep, row, own);
  if (rows.inputs.caught()) staging::report(rank, Fault::NonFinite);
  if (!live || !sweep.is_last) return;
  if (lanes::has_non_finite(own)) staging::report(rank, Fault::Overflow);
  const int32_t* order = job.order(place.matrix, true);
  whole(job.task.columns.out, place.matrix)(order ? order[row] : row, place.slab) = own;
}

/// A word for each slab counts its tiles that are stored.
template <class T>
__global__ void __launch_bounds__(kLinkThreads, kFewestLinkBlocks<T>)
    link_slabs(const __grid_constant__ Job<T> job, Links links) {
  await_kernel_ahead();
  TileLink<T, false> link;
  const SolvePlace place(job, link.draw(links));
  const Sweep<T> sweep = job.sweep(place.matrix, place.sweep);
  const int n = sweep.lower.rows, first = place.first, height = smaller(kTile, n - first);
  const int col = place.slab * kTile, earlier = place.step - first / kTile;
  const Window<T> x = whole(job.work, place.matrix).block(0, col, n, kTile);
  const int length = link.line < x.cols ? height : 0;
  uint32_t* const rank = job.ranks + place.matrix;
  uint32_t* const stored = links.words + int64_t{place.strand} * kCountPitch;

  if (warp_index() == warp_count() - 1) {
    const auto found =
        link.memory.diagonal.load(sweep.lower.block(first, first, kTile, kTile), sweep.unit);
    if (found.non_finite) staging::report(rank, Fault::NonFinite);
    if (found.zero) {
      staging::report(rank, Fault::BadDiagonal, sweep.actual_row(first + lane_index()) + 1);
    }
  }
  if (!sweep.is_first) await_count(stored, earlier);
  const Window<const T> in =
      sweep.is_first ? whole(job.task.columns.in, place.matrix).block(0, col, n, kTile) : x;
  const int32_t* order = sweep.is_first ? job.order(place.matrix, false) : nullptr;
  link.fetch(length, [&](int i) {
    return &in(order ? order[first + i] : sweep.actual_row(first + i), link.line);
  });

  const bool conjugate = sweep.lower.conjugate;
  lanes::Screen<Real<T>> right_side, result;
  const bool bad_factor = link.multiply(
      sweep.lower.block(first, 0, kTile, first), sweep.oriented(x),
      [&] { return static_cast<int>(load_acquire(stored)) - earlier; },
      [&](int /*i*/, T entry, T sum) {
        right_side.add(entry);
        return lanes::conj_if(conjugate, lanes::conj_if(in.conjugate, entry) - sum);
      });

  const Window<T> to = sweep.oriented(x).block(first, link.line, kTile, 1);
  const auto divide = [&](int i, T /*diagonal*/, T value) {
    return sweep.unit ? value : link.memory.diagonal.divisors[i].divide(value);
  };
  link.sweep(
      height, [&](int corner, T(&values)[kCorner]) { link.substitute(corner, values, divide); },
      [&](int i, T value) {
        if (i >= length) return;
        result.add(value);
        to(i, 0) = lanes::conj_if(conjugate != to.conjugate, value);
      });
  raise_count(stored);
  if (bad_factor || (sweep.is_first && right_side.caught())) {
    staging::report(rank, Fault::NonFinite);
  }
  if (result.caught()) staging::report(rank, Fault::Overflow);
  order = sweep.is_last ? job.order(place.matrix, true) : nullptr;
  if (!order) return;
  const Window<T> out = whole(job.task.columns.out, place.matrix);
  for (int i = link.part; i < length; i += kCorner) {
    out(order[sweep.actual_row(first + i)], col + link.line) = to(i, 0);
  }
}

}  // namespace ladnn::cuda::blocked
