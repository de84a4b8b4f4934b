// Gaussian elimination with partial pivoting in a block. Each thread holds its rows throughout: a
// swap only changes two rows' positions, and the pivot row goes round through shared memory.
#pragma once

#include "cuda/blocked/strip.cuh"
#include "cuda/launch.cuh"

namespace ladnn::cuda::blocked {

/// A row's claim to be the pivot. The largest wins, and among equals the first, as in LAPACK.
template <class R>
struct alignas(sizeof(R) == 4 ? 8 : 16) Claim {
  static constexpr int kWords = sizeof(R) / sizeof(int) + 1;
  /// Compared in order: the bits of the size, then the position negated.
  int words[kWords];

  static LADNN_DEVICE Claim none() { return {{-1}}; }
  static LADNN_DEVICE Claim of(R size, int position) {
    Claim claim{{lanes::high_word(size) & INT32_MAX}};
    if constexpr (sizeof(R) == 8) {
      claim.words[1] = static_cast<int>(lanes::bit_cast<int64_t>(size)) ^ INT32_MIN;
    }
    claim.words[kWords - 1] = -position;
    return claim;
  }
  LADNN_DEVICE int position() const { return -words[kWords - 1]; }

  LADNN_DEVICE Claim or_better(Claim other) const {
    bool loses = false;
    LADNN_UNROLL
    for (int i = kWords - 1; i >= 0; --i) {
      loses = words[i] < other.words[i] || (words[i] == other.words[i] && loses);
    }
    LADNN_UNROLL
    for (int i = 0; i < kWords; ++i) other.words[i] = loses ? other.words[i] : words[i];
    return other;
  }

  LADNN_DEVICE Claim best_in_warp() const {
    Claim best;
    bool level = true;
    LADNN_UNROLL
    for (int i = 0; i < kWords; ++i) {
      best.words[i] = warp_max(level ? words[i] : INT32_MIN);
      level = level && words[i] == best.words[i];
    }
    return best;
  }
};

template <class T, int Class>
class BlockElimination {
  static constexpr StripClass kClass = strip_class<T>(Class);
  static constexpr int kLength = kClass.length, kStrips = kClass.strips;

 public:
  static constexpr int kMostThreads = kClass.threads;

  /// The start of shared memory. The rows follow it, and then an int for each.
  struct alignas(16) Memory {
    T pivot_row[kLength];
    /// For each step: the pivot, and the position that its row came from.
    T pivots[kLength];
    int swaps[kLength];
    Claim<Real<T>> claims[kMostThreads / kWarpSize];
    uint32_t rank;
  };

  struct Row {
    Strip<T, kLength> strip;
    /// Where the row stands in the factors.
    int position;
  };

  static Grid grid(int64_t blocks, int rows, int cols) {
    return {blocks, round_up(rows, kStrips * kWarpSize) / kStrips,
            sizeof(Memory) + (sizeof(T) * pitch_for<T>(cols) + sizeof(int)) * rows};
  }

  Memory& memory = *block_memory<Memory>();
  Rows<T> rows;

  LADNN_DEVICE explicit BlockElimination(Window<const T> panel)
      : rows{reinterpret_cast<T*>(&memory + 1), pitch_for<T>(panel.cols)},
        height_(panel.rows),
        width_(panel.cols) {
    rows.fetch(panel);
    await_copies();
    sync_block();
    LADNN_UNROLL
    for (int s = 0; s < kStrips; ++s) {
      own_[s].position = index(s) < height_ ? index(s) : -1;
      own_[s].strip.read(rows[index(s)], index(s) < height_ ? width_ : 0, panel.conjugate);
    }
  }

  /// Calls `f(index in the panel, row)` for this thread's rows.
  template <class F>
  LADNN_DEVICE void for_each_row(F f) {
    LADNN_UNROLL
    for (int s = 0; s < kStrips; ++s) {
      if (index(s) < height_) f(index(s), own_[s]);
    }
  }
  LADNN_DEVICE bool has_non_finite() {
    lanes::Screen<Real<T>> screen;
    for_each_row([&](int /*index*/, Row& row) { screen.add(row.strip.a); });
    return screen.caught();
  }
  LADNN_DEVICE int steps() const { return smaller(height_, width_); }
  /// After `run<true>`, the index of the row at each position.
  LADNN_DEVICE int* sources() const { return reinterpret_cast<int*>(rows[height_]); }

  /// If `Keep`, `rows` ends up with the rows of L and U, each where it started.
  template <bool Keep>
  LADNN_DEVICE void run() {
    LADNN_NO_UNROLL
    for (int k = 0; k < steps(); ++k) {
      publish_pivot_row(k, find_pivot(k));
      eliminate<Keep>(k);
    }
    if constexpr (Keep) {
      for_each_row([&](int index, Row& row) {
        sources()[row.position] = index;
        LADNN_UNROLL
        for (int j = 0; j < kLength; ++j) {
          if (steps() + j >= width_) break;
          rows[index][steps() + j] = row.strip.a[j];
        }
      });
    }
    sync_block();
  }

 private:
  using RowClaim = Claim<Real<T>>;

  static LADNN_DEVICE int index(int strip) { return thread_index() + strip * thread_count(); }

  LADNN_DEVICE int find_pivot(int k) const {
    RowClaim best = RowClaim::none();
    LADNN_UNROLL
    for (int s = 0; s < kStrips; ++s) {
      const RowClaim claim = own_[s].position >= k
                                 ? RowClaim::of(lanes::abs1(own_[s].strip.a[0]), own_[s].position)
                                 : RowClaim::none();
      best = s == 0 ? claim : best.or_better(claim);
    }
    best = best.best_in_warp();
    if (thread_count() == kWarpSize) {
      sync_warp();
      return best.position();
    }
    if (lane_index() == 0) memory.claims[warp_index()] = best;
    sync_block();
    return memory.claims[smaller(lane_index(), warp_count() - 1)].best_in_warp().position();
  }

  LADNN_DEVICE void publish_pivot_row(int k, int chosen) {
    LADNN_UNROLL
    for (Row& row : own_) {
      const bool is_chosen = row.position == chosen;
      if (row.position == k) row.position = chosen;
      if (!is_chosen) continue;
      row.position = k;
      row.strip.write(memory.pivot_row, width_ - k);
      memory.pivots[k] = row.strip.a[0];
      memory.swaps[k] = chosen;
    }
    sync_block();
  }

  // A row that has been a pivot only moves down, and so brings its entries of U to the front.
  template <bool Keep>
  LADNN_DEVICE void eliminate(int k) {
    const lanes::Divisor<T> divisor(memory.pivot_row[0]);
    T multipliers[kStrips];
    LADNN_UNROLL
    for (int s = 0; s < kStrips; ++s) {
      const T first = own_[s].strip.a[0];
      multipliers[s] = divisor.divide(first);
      if constexpr (Keep) {
        const bool is_below = own_[s].position > k;
        if (own_[s].position >= 0) rows[index(s)][k] = is_below ? multipliers[s] : first;
        if (!is_below) multipliers[s] = lanes::zero<T>();
      }
    }
    Strip<T, kLength>::visit(memory.pivot_row, width_ - k, [&](int i, T entry) {
      LADNN_UNROLL
      for (int s = 0; s < kStrips; ++s) {
        T(&a)[kLength] = own_[s].strip.a;
        if (i > 0) a[i - 1] = settled(lanes::mul_add(-entry, multipliers[s], a[i]));
      }
    });
  }

  /// Rows past the panel's end stand at position -1.
  Row own_[kStrips];
  int height_, width_;
};

}  // namespace ladnn::cuda::blocked
