// Gaussian elimination with partial pivoting in a block. Each thread holds one row throughout: a
// swap only changes two threads' positions, and the pivot row goes round through shared memory.
#pragma once

#include "cuda/blocked/strip.cuh"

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

template <class T, int N>
class BlockElimination {
 public:
  /// The start of shared memory. The rows follow it.
  struct alignas(16) Memory {
    T pivot_row[N];
    Claim<Real<T>> claims[kWarpSize];
    int owner;
    uint32_t rank;
  };

  static size_t shared_bytes(int rows, int cols) {
    return sizeof(Memory) + sizeof(T) * rows * pitch_for<T>(cols);
  }

  const int row = thread_index();
  Memory& memory = *block_memory<Memory>();
  Rows<T> rows;
  Strip<T, N> strip;
  /// Where this thread's row stands in the factors.
  int position = row;
  /// If the row has been a pivot: the position that it came from, and its value.
  int vacated = row;
  T pivot = lanes::constant<T>(1);

  LADNN_DEVICE explicit BlockElimination(Window<const T> panel)
      : rows{reinterpret_cast<T*>(&memory + 1), pitch_for<T>(panel.cols)},
        height_(panel.rows),
        width_(panel.cols) {
    rows.fetch(panel);
    await_copies();
    sync_block();
    strip.read(rows[row], has_row() ? width_ : 0, panel.conjugate);
  }

  LADNN_DEVICE bool has_row() const { return row < height_; }
  LADNN_DEVICE int steps() const { return smaller(height_, width_); }

  /// If `Keep`, `rows` ends up with each thread's row of L and U.
  template <bool Keep>
  LADNN_DEVICE void run() {
    LADNN_NO_UNROLL
    for (int k = 0; k < steps(); ++k) {
      publish_pivot_row(k, find_pivot(k));
      const T multiplier = lanes::Divisor<T>(memory.pivot_row[0]).divide(strip.a[0]);
      if constexpr (Keep) {
        if (has_row() && position > k) rows[row][k] = multiplier;
        LADNN_NO_UNROLL
        for (int j = row; j < width_ - k; j += thread_count()) {
          rows[memory.owner][k + j] = memory.pivot_row[j];
        }
      }
      strip.eliminate(memory.pivot_row, multiplier, width_ - k);
    }
    sync_block();
  }

 private:
  using RowClaim = Claim<Real<T>>;

  LADNN_DEVICE int find_pivot(int k) const {
    const RowClaim own = has_row() && position >= k
                             ? RowClaim::of(lanes::abs1(strip.a[0]), position)
                             : RowClaim::none();
    const RowClaim best = own.best_in_warp();
    if (lane_index() == 0) memory.claims[warp_index()] = best;
    sync_block();
    return memory.claims[smaller(lane_index(), warp_count() - 1)].best_in_warp().position();
  }

  LADNN_DEVICE void publish_pivot_row(int k, int chosen) {
    if (position == chosen) {
      strip.write(memory.pivot_row, width_ - k);
      memory.owner = row;
      pivot = strip.a[0];
      vacated = chosen;
      position = k;
    } else if (position == k) {
      position = chosen;
    }
    sync_block();
  }

  int height_, width_;
};

}  // namespace ladnn::cuda::blocked
