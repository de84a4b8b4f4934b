// A row or a column in one thread's registers. Each step of a factorisation retires its first entry
// and moves the others down one place as it updates them. Indices thus stay constant while the loop
// over steps stays rolled, and one short kernel serves every length at that length's cost.
#pragma once

#include "cuda/blocked/transfer.cuh"
#include "lanes/arrays.h"

namespace ladnn::cuda::blocked {

/// Strips of 128, 256 and 512 bytes leave registers for 1024, 512 and 256 threads in a block.
inline constexpr int kStripClasses = 3;
inline constexpr int threads_in_class(int strip_class) { return 1024 >> strip_class; }
/// The widest type gets a little more, to stay on this path just past 32.
template <class T>
constexpr int length_in_class(int strip_class) {
  if (sizeof(T) == 16 && strip_class == 2) return 40;
  return (128 << strip_class) / static_cast<int>(sizeof(T));
}
template <class T>
inline constexpr int kLongestStrip = length_in_class<T>(kStripClasses - 1);

/// Calls `f` with the smallest class from `First` that holds `length` entries, as a constant.
template <class T, int First = 0, class F>
void with_strip_class(int64_t length, F f) {
  if constexpr (First + 1 < kStripClasses) {
    if (length > length_in_class<T>(First)) return with_strip_class<T, First + 1>(length, f);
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
  static constexpr int kGroup = N % 32 == 0 && sizeof(T) == 4 ? (N > 64 ? 16 : 8) : 4;
  T a[N];

  /// The room that a line of `count` entries needs.
  static LADNN_PORTABLE constexpr int padded(int count) { return round_up(count, kGroup); }

  /// Zeros follow the `count` entries.
  LADNN_DEVICE void read(const T* line, int count, bool conjugate = false) {
    Pack<T> pack{};
    LADNN_UNROLL
    for (int i = 0; i < N; ++i) {
      if (i % kPackSize<T> == 0 && i < count) pack = pack_at(line, i);
      a[i] = i < count ? lanes::conj_if(conjugate, pack.items[i % kPackSize<T>]) : lanes::zero<T>();
    }
  }

  /// Writes whole units of `Unit` entries.
  template <int Unit = kGroup>
  LADNN_DEVICE void write(T* line, int count) const {
    Pack<T> pack{};
    LADNN_UNROLL
    for (int i = 0; i < N; ++i) {
      if (i % Unit == 0 && i >= count) break;
      pack.items[i % kPackSize<T>] = a[i];
      if ((i + 1) % kPackSize<T> == 0) reinterpret_cast<Pack<T>*>(line)[i / kPackSize<T>] = pack;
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
        packs[group % 2][p] = pack_at(line, group * kGroup + p * kPackSize<T>);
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

  /// Subtracts `factor` times the line, and retires the first entry.
  LADNN_DEVICE void eliminate(const T* line, T factor, int count) {
    visit(line, count, [&](int i, T entry) {
      if (i > 0) a[i - 1] = settled(lanes::mul_add(-entry, factor, a[i]));
    });
  }

 private:
  static LADNN_DEVICE Pack<T> pack_at(const T* line, int i) {
    return reinterpret_cast<const Pack<T>*>(line)[i / kPackSize<T>];
  }
};

}  // namespace ladnn::cuda::blocked
