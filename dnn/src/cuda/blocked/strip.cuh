// A row or a column in one thread's registers. Each step of a factorisation retires its first entry
// and moves the others down one place as it updates them. Indices thus stay constant while the loop
// over steps stays rolled, and one short kernel serves every length at that length's cost.
#pragma once

#include "cuda/blocked/transfer.cuh"
#include "lanes/arrays.h"

namespace ladnn::cuda::blocked {

/// A way to hold a panel: each of up to `threads` threads has `strips` strips of `length` entries.
struct StripClass {
  int length, strips, threads;

  constexpr int height() const { return strips * threads; }
};

/// From tall and narrow to short and wide. Two strips halve the cost of choosing and sharing
/// pivots.
inline constexpr int kStripClasses = 3;
template <class T>
LADNN_PORTABLE constexpr StripClass strip_class(int index) {
  constexpr StripClass kBySize[][kStripClasses] = {{{32, 2, 512}, {64, 2, 384}, {128, 1, 384}},
                                                   {{16, 2, 512}, {40, 2, 256}, {64, 1, 256}},
                                                   {{8, 2, 512}, {16, 2, 256}, {40, 1, 256}}};
  return kBySize[sizeof(T) / 8][index];
}
template <class T>
inline constexpr int kLongestStrip = strip_class<T>(kStripClasses - 1).length;

/// Calls `f` with the index of the first class that holds `length` entries, as a constant.
template <class T, int First = 0, class F>
void with_strip_class(int64_t length, F f) {
  if constexpr (First + 1 < kStripClasses) {
    if (length > strip_class<T>(First).length) return with_strip_class<T, First + 1>(length, f);
  }
  f(std::integral_constant<int, First>{});
}

/// Has `x` computed here. The compiler would otherwise delay it past branches, at a move for each
/// of its operands.
template <class T>
LADNN_DEVICE T settled(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (lanes::kIsComplex<T>) {
    x = {settled(x.re), settled(x.im)};
  } else if constexpr (sizeof(T) == 4) {
    asm volatile("" : "+f"(x));
  } else {
    asm volatile("" : "+d"(x));
  }
#endif
  return x;
}

/// Work is skipped a group of entries at a time. A line is an aligned array in shared memory.
template <class T, int N>
struct Strip {
  static constexpr int kGroup = sizeof(T) == 4 ? 8 : 4;
  T a[N];

  /// Zeros follow the `count` entries.
  LADNN_DEVICE void read(const T* line, int count, bool conjugate = false) {
    Pack<T> pack{};
    LADNN_UNROLL
    for (int i = 0; i < N; ++i) {
      if (i % kPackSize<T> == 0 && i < count) pack = as_pack(line)[i / kPackSize<T>];
      a[i] = i < count ? lanes::conj_if(conjugate, pack.items[i % kPackSize<T>]) : lanes::zero<T>();
    }
  }

  /// Writes whole groups.
  LADNN_DEVICE void write(T* line, int count) const {
    Pack<T> pack{};
    LADNN_UNROLL
    for (int i = 0; i < N; ++i) {
      if (i % kGroup == 0 && i >= count) break;
      pack.items[i % kPackSize<T>] = a[i];
      if ((i + 1) % kPackSize<T> == 0) as_pack(line)[i / kPackSize<T>] = pack;
    }
  }

  /// Calls `f(i, line[i])` in order over the groups that hold the first `count` entries, of which
  /// there is at least one. Each group is read while the one before it is used.
  template <class F>
  static LADNN_DEVICE void visit(const T* line, int count, F f) {
    constexpr int kPacks = kGroup / kPackSize<T>;
    Pack<T> packs[2][kPacks];
    const auto read_group = [&](int group) {
      LADNN_UNROLL
      for (int p = 0; p < kPacks; ++p) {
        packs[group % 2][p] = as_pack(line)[group * kPacks + p];
      }
    };
    read_group(0);
    LADNN_UNROLL
    for (int group = 0; group < N / kGroup; ++group) {
      const bool more = (group + 1) * kGroup < N && (group + 1) * kGroup < count;
      if (more) read_group(group + 1);
      LADNN_UNROLL
      for (int i = 0; i < kGroup; ++i) {
        f(group * kGroup + i, packs[group % 2][i / kPackSize<T>].items[i % kPackSize<T>]);
      }
      if (!more) break;
    }
  }
};

}  // namespace ladnn::cuda::blocked
