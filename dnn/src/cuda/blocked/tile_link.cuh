// One tile as a link of a chain. Four warps share its sums as their terms become ready. Four
// threads then share each of its lines, which are the rows or the columns that the diagonal tile
// solves. The loops stay rolled, since a block runs them once and with a cold instruction cache.
#pragma once

#include "cuda/blocked/links.cuh"
#include "cuda/blocked/tile_solve.cuh"

namespace ladnn::cuda::blocked {

/// A line is solved this many places at a time.
inline constexpr int kCorner = 4;
inline constexpr int kLinkThreads = kCorner * kTile;
template <class T>
inline constexpr int kFewestLinkBlocks = sizeof(T) == 4 ? 5 : (sizeof(T) == 8 ? 3 : 2);

template <class T, bool ByRows>
class TileLink {
  static constexpr int kWarps = kLinkThreads / kWarpSize, kEach = kTile / kCorner;

 public:
  struct Memory {
    DiagonalBlock<T> diagonal;
    union {
      Operands<T, ByRows> operands;
      Tile<T> sums;
    } of_warps[kWarps];
    T right_sides[kEach][kLinkThreads];
    alignas(16) T corner[kCorner][kCorner];
    int index;
  };

  static const char* decline(const Problem& problem) {
    const size_t limit = backend_of(problem).limits().shared_bytes_per_block;
    return sizeof(Memory) > limit ? "its tiles must fit shared memory" : nullptr;
  }
  static Grid grid(int64_t links) { return follow_if_few({links, kLinkThreads, sizeof(Memory)}); }

  Memory& memory = *block_memory<Memory>();
  /// This thread has the places `part`, `part + kCorner` and so on of `line`.
  const int line = thread_index() / kCorner, part = thread_index() % kCorner;
  /// Those of its entries that are still to be solved.
  T rest[kEach];

  LADNN_DEVICE int draw(Links links) const {
    if (thread_index() == 0) memory.index = static_cast<int>(atomicAdd(links.drawn, 1));
    sync_block();
    return memory.index;
  }

  /// Starts to fetch `entry(place)`, or zero from place `end` on.
  template <class Entry>
  LADNN_DEVICE void fetch(int end, Entry entry) const {
    LADNN_UNROLL
    for (int s = 0; s < kEach; ++s) {
      T* const slot = &memory.right_sides[s][thread_index()];
      if (s * kCorner + part < end) {
        copy_async(slot, entry(s * kCorner + part));
      } else {
        *slot = lanes::zero<T>();
      }
    }
  }

  /// Sets `rest` to `f(place, fetched entry, entry of left * right)`. `ready()` says how many tiles
  /// of the operands are there. Returns whether this thread met NaN or Inf in `left`.
  template <class Ready, class F>
  LADNN_DEVICE bool multiply(Window<const T> left, Window<const T> right, Ready ready, F f) {
    constexpr int kDepth = Operands<T>::kDepth, kStep = kWarps * kDepth;
    auto& own = memory.of_warps[warp_index()];
    TileProduct<T> product(left.conjugate, right.conjugate);
    const Feeds<T, ByRows> feeds(left, right);
    const int depth = feeds.depth;
    const auto fetch_stage = [&](int first, int stage) {
      feeds.fetch(feeds.reversed ? depth - kDepth - first : first, own.operands, stage);
    };
    // A term belongs to the same warp whenever it arrives, so timing does not change the bits.
    LADNN_NO_UNROLL
    for (int next = warp_index() * kDepth; next < depth;) {
      const int end = smaller(depth, -warp_max(-ready()) * kTile);
      if (end <= next) {
        wait_a_moment((depth - end) / kTile);
        continue;
      }
      product.stream(own.operands, next, end, kStep, fetch_stage);
      next += round_up(end - next, kStep);
    }
    product.merge_into(own.sums, [](T /*stale*/, T sum) { return sum; });
    await_copies();
    sync_block();
    LADNN_UNROLL
    for (int s = 0; s < kEach; ++s) {
      const int place = s * kCorner + part;
      const auto share = [&](int warp) {
        return memory.of_warps[warp].sums.at[ByRows ? line : place][ByRows ? place : line];
      };
      rest[s] = f(place, memory.right_sides[s][thread_index()],
                  (share(0) + share(1)) + (share(2) + share(3)));
    }
    return product.left_screen.caught();
  }

  /// Solves the first `length` places with `memory.diagonal.rows`. `solve_corner(first, x)` does so
  /// for the places from `first`, and `deliver(place, value)` takes this thread's result.
  template <class SolveCorner, class Deliver>
  LADNN_DEVICE void sweep(int length, SolveCorner solve_corner, Deliver deliver) {
    LADNN_NO_UNROLL
    for (int first = 0; first < length; first += kCorner) {
      T x[kCorner];
      LADNN_UNROLL
      for (int i = 0; i < kCorner; ++i) x[i] = shuffle(rest[0], i, kCorner);
      solve_corner(first, x);
      deliver(first + part, lanes::select(part < 2, lanes::select(part == 0, x[0], x[1]),
                                          lanes::select(part == 2, x[2], x[3])));
      LADNN_UNROLL
      for (int s = 1; s < kEach; ++s) {
        if (s == kEach / 2 && first + s * kCorner >= length) break;
        T row[kCorner];
        read_corner(&memory.diagonal.rows[(first + s * kCorner + part) % kTile][first], row);
        rest[s - 1] = rest[s];
        LADNN_UNROLL
        for (int i = 0; i < kCorner; ++i) rest[s - 1] = lanes::mul_add(-row[i], x[i], rest[s - 1]);
      }
    }
  }

  /// The usual `solve_corner`, given `divide(place, diagonal entry, x)`.
  template <class Divide>
  LADNN_DEVICE void substitute(int first, T (&x)[kCorner], Divide divide) const {
    LADNN_UNROLL
    for (int i = 0; i < kCorner; ++i) {
      T row[kCorner];
      read_corner(&memory.diagonal.rows[first + i][first], row);
      LADNN_UNROLL
      for (int j = 0; j < i; ++j) x[i] = lanes::mul_add(-row[j], x[j], x[i]);
      x[i] = divide(first + i, row[i], x[i]);
    }
  }

  static LADNN_DEVICE void read_corner(const T* entries, T (&row)[kCorner]) {
    reinterpret_cast<const Line<T, kCorner>*>(entries)->read(row);
  }
};

}  // namespace ladnn::cuda::blocked
