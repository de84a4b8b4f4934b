// A team of N threads of one warp for each matrix of up to N x N, each thread holding a row or a
// column in registers. The teams of a warp run in lockstep, so their control flow depends only on
// sizes; teams past the end of the batch repeat its last matrix and store nothing.
#pragma once

#include "cuda/pack.cuh"
#include "lanes/arrays.h"

namespace ladnn::cuda {

using lanes::Real;

/// N values in shared memory. Bounds must be constants once the caller's loops are unrolled.
template <class T, int N>
union Line {
  T items[N];
  Pack<T> packs[N / kPackSize<T>];

  LADNN_DEVICE T& operator[](int i) { return items[i]; }
  LADNN_DEVICE const T& operator[](int i) const { return items[i]; }

  /// Calls `f(i, value)` for i in [from, to).
  template <bool Descending = false, class F>
  LADNN_DEVICE void visit(int from, int to, F f) const {
    Pack<T> pack{};
    LADNN_UNROLL
    for (int step = 0; step < N; ++step) {
      const int i = Descending ? N - 1 - step : step, start = i - i % kPackSize<T>;
      if (start + kPackSize<T> <= from || start >= to) continue;
      if (step % kPackSize<T> == 0) pack = packs[i / kPackSize<T>];
      if (i >= from && i < to) f(i, pack.items[i - start]);
    }
  }

  LADNN_DEVICE void read(T (&values)[N], int from = 0) const {
    visit(from, N, [&](int i, T value) { values[i] = value; });
  }

  /// `from` is a multiple of 4.
  LADNN_DEVICE void write(const T (&values)[N], int from = 0) {
    Pack<T> pack{};
    LADNN_UNROLL
    for (int i = 0; i < N; ++i) {
      if (i < from) continue;
      pack.items[i % kPackSize<T>] = values[i];
      if ((i + 1) % kPackSize<T> == 0) packs[i / kPackSize<T>] = pack;
    }
  }
};

/// N lines, padded so that threads can each read a line, or an item of one, without conflicts.
template <class T, int N>
struct Tile {
  struct {
    Line<T, N> line;
    Pack<T> padding;
  } padded[N];

  LADNN_DEVICE Line<T, N>& operator[](int i) { return padded[i].line; }
  LADNN_DEVICE const Line<T, N>& operator[](int i) const { return padded[i].line; }
};

template <int N>
class Team {
 public:
  static constexpr int kPerWarp = kWarpSize / N;

  /// This thread's place in the team, and the team's in the block. Unsigned division is a shift.
  const int lane = static_cast<int>(threadIdx.x % N), slot = static_cast<int>(threadIdx.x / N);
  /// The matrix, and which of its `slabs` teams this is.
  int index, slab = 0, slabs;
  bool is_live;
  /// Whether a result that this thread stored in 16 bits became Inf.
  mutable bool overflowed = false;

  LADNN_DEVICE Team(int count, int slabs) : slabs(slabs) {
    const int item = block_index() * static_cast<int>(blockDim.x / N) + slot;
    is_live = item < count * slabs;
    index = is_live ? item : count * slabs - 1;
    if (slabs > 1) {
      slab = index % slabs;
      index /= slabs;
    }
  }

  template <class T>
  LADNN_DEVICE T from(int source, T value) const {
    return shuffle(value, source, N);
  }
  template <class T>
  LADNN_DEVICE T sum(T value) const {
    return reduce<N>(value, [](T a, T b) { return a + b; });
  }
  LADNN_DEVICE int max(int value) const {
    if constexpr (N == kWarpSize) {
      return warp_max(value);
    } else {
      return reduce<N>(value, [](int a, int b) { return a > b ? a : b; });
    }
  }
  /// The largest of values that are not negative, to its leading 20 bits.
  template <class R>
  LADNN_DEVICE R rough_max(R value) const {
    return lanes::PowerOfTwo<R>::from_high_word(max(lanes::high_word(value)));
  }

  /// The team's own bits of a warp's ballot.
  LADNN_DEVICE unsigned own_bits(unsigned warp_bits) const {
    return warp_bits >> (threadIdx.x % kWarpSize / N * N) & kWholeWarp >> (kWarpSize - N);
  }
  LADNN_DEVICE unsigned votes(bool flag) const { return own_bits(ballot(flag)); }
  LADNN_DEVICE bool any(bool flag) const { return votes(flag) != 0; }
  /// The 1-based lane of the first thread with the flag, or 0.
  LADNN_DEVICE int first(bool flag) const { return __ffs(static_cast<int>(votes(flag))); }

  /// `code` if any thread holds NaN or Inf, or else success.
  template <class Values>
  LADNN_DEVICE int32_t screen(const Values& values, int32_t code) const {
    return any(lanes::has_non_finite(values)) ? code : kInfoSuccess;
  }

  /// Turns a row for each thread into a column for each, or the reverse, through a free tile.
  template <class T>
  LADNN_DEVICE void transpose(T (&a)[N], Tile<T, N>* tile) const {
    sync_warp();
    (*tile)[lane].write(a);
    sync_warp();
    LADNN_UNROLL
    for (int i = 0; i < N; ++i) a[i] = (*tile)[i][lane];
    sync_warp();
  }

  /// The same when no tile is free: swaps ever smaller off-diagonal blocks by shuffles.
  template <class T>
  LADNN_DEVICE void transpose(T (&a)[N], std::nullptr_t /*no tile*/) const {
    LADNN_UNROLL
    for (int bit = N / 2; bit > 0; bit /= 2) {
      const bool high = lane & bit;
      LADNN_UNROLL
      for (int i = 0; i < N; ++i) {
        if (i & bit) continue;
        const T received = shuffle_xor(lanes::select(high, a[i], a[i | bit]), bit);
        a[i] = lanes::select(high, received, a[i]);
        a[i | bit] = lanes::select(high, a[i | bit], received);
      }
    }
  }

  /// Completes a Hermitian matrix of which each thread holds the entries from its own lane on.
  template <class T>
  LADNN_DEVICE void mirror(T (&a)[N], Tile<T, N>& tile) const {
    tile[lane].write(a);
    sync_warp();
    LADNN_UNROLL
    for (int i = 0; i < N; ++i) {
      if (i < lane) a[i] = lanes::conj(tile[i][lane]);
    }
    sync_warp();
  }

  template <class T>
  LADNN_DEVICE void drop_imaginary_diagonal(T (&a)[N]) const {
    if constexpr (lanes::kIsComplex<T>) {
      LADNN_UNROLL
      for (int i = 0; i < N; ++i) a[i].im = i == lane ? 0 : a[i].im;
    }
  }

  /// Scales a whole matrix to about 1 and returns the factor. A failed matrix
  /// becomes zero, which every iteration and sort accepts.
  template <class T>
  LADNN_DEVICE Real<T> normalise(T (&a)[N], int32_t status) const {
    if (status) lanes::set_unit_vector(a, -1);
    const Real<T> scale = lanes::unit_scale(rough_max(lanes::largest_part(a)));
    lanes::multiply(a, scale);
    return scale;
  }
};

/// The status that takes precedence: NaN in the input, then a bad pivot, then a zero on the
/// diagonal or a failure to converge, then overflow.
LADNN_PORTABLE int32_t graver(int32_t a, int32_t b) {
  if (b == kInfoNonFinite || a == kInfoSuccess) return b;
  return a == kInfoOverflow && b != kInfoSuccess ? b : a;
}

}  // namespace ladnn::cuda
