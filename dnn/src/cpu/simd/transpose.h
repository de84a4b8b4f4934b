// Transposes in registers, made of shuffles of two vectors.
#pragma once

#include <utility>

#include "cpu/simd/vector.h"

namespace ladnn::cpu::LADNN_ISA {

/// Lane i of the result is lane `Pick::at(i)` of a followed by b. With a `Span`, that holds for
/// each run of so many lanes by itself.
template <class Pick, int Span = 0, class V>
V shuffle(V a, V b) {
  constexpr auto kSource = [](unsigned i) {
    constexpr unsigned kSpan = Span ? Span : V::kWidth;
    const unsigned own = Pick::at(i % kSpan);
    return own / kSpan * V::kWidth + i / kSpan * kSpan + own % kSpan;
  };
  return [&]<int... kLane>(std::integer_sequence<int, kLane...>) {
#ifdef __clang__
    return V::of(__builtin_shufflevector(a.raw, b.raw, kSource(kLane)...));
#else
    return V::of(__builtin_shuffle(a.raw, b.raw, typename V::Bits{kSource(kLane)...}));
#endif
  }
  (std::make_integer_sequence<int, V::kWidth>{});
}

/// Alternates between the low or the high halves of a and b, within each `Block` lanes.
template <unsigned Width, unsigned Block, unsigned High>
struct Zip {
  static constexpr unsigned at(unsigned i) {
    return i / Block * Block + High * Block / 2 + i % Block / 2 + i % 2 * Width;
  }
};
/// The even or the odd blocks of `Block` lanes.
template <unsigned Block, unsigned Odd>
struct Unzip {
  static constexpr unsigned at(unsigned i) { return (i / Block * 2 + Odd) * Block + i % Block; }
};

/// Transposes a square of vectors: first its 128-bit blocks, then within them. x86 has a cheap
/// instruction for each of these shuffles.
template <class V>
void transpose(V (&v)[V::kWidth]) {
  constexpr int kWidth = V::kWidth, kBlock = kWidth * 16 / Isa::kBytes, kBlocks = kWidth / kBlock;
  V next[kWidth];
  const auto advance = [&] {
    LADNN_UNROLL
    for (int i = 0; i < kWidth; ++i) v[i] = next[i];
  };
  LADNN_UNROLL
  for (int round = 1; round < kBlocks; round *= 2) {
    LADNN_UNROLL
    for (int i = 0; i < kWidth / 2; ++i) {
      const int first = i / kBlock * 2 * kBlock + i % kBlock;
      next[i] = shuffle<Unzip<kBlock, 0>>(v[first], v[first + kBlock]);
      next[i + kWidth / 2] = shuffle<Unzip<kBlock, 1>>(v[first], v[first + kBlock]);
    }
    advance();
  }
  LADNN_UNROLL
  for (int round = 1; round < kBlock; round *= 2) {
    LADNN_UNROLL
    for (int i = 0; i < kWidth; i += 2) {
      const int first = i / kBlock * kBlock + i % kBlock / 2;
      next[i] = shuffle<Zip<kWidth, kBlock, 0>>(v[first], v[first + kBlock / 2]);
      next[i + 1] = shuffle<Zip<kWidth, kBlock, 1>>(v[first], v[first + kBlock / 2]);
    }
    advance();
  }
}

/// Vector `Which` of three, after (or, with `Undo`, before) dealing their lanes out in turn.
template <unsigned Width, unsigned Which, bool Undo>
struct Deal {
  static constexpr unsigned source(unsigned i) {
    const unsigned position = Which * Width + i;
    return Undo ? position % 3 * Width + position / 3 : 3 * i + Which;
  }
  struct FromTwo {
    static constexpr unsigned at(unsigned i) { return source(i) < 2 * Width ? source(i) : i; }
  };
  struct FromThird {
    static constexpr unsigned at(unsigned i) {
      return source(i) < 2 * Width ? i : source(i) - Width;
    }
  };
  template <class V>
  static V of(V a, V b, V c) {
    return shuffle<FromThird, Width>(shuffle<FromTwo, Width>(a, b), c);
  }
};

/// From `Count` vectors that hold one record of that many numbers after another, to a vector for
/// each field, or with `Undo` back. Each round deals the numbers to two or three heaps. Each run of
/// `Span` lanes has records of its own.
template <bool Undo, int Span, int Count, int Remaining = Count, class V>
void deinterleave(V (&v)[Count]) {
  constexpr int kHeaps = Remaining % 2 == 0 ? 2 : 3, kHeap = Count / kHeaps;
  if constexpr (Remaining == Span && Count == Span && Span == V::kWidth) {
    transpose(v);
  } else if constexpr (Remaining > 1) {
    static_assert(Remaining % kHeaps == 0);
    if constexpr (Undo) deinterleave<Undo, Span, Count, Remaining / kHeaps>(v);
    V next[Count];
    LADNN_UNROLL
    for (int i = 0; i < kHeap; ++i) {
      const auto in = [&](int k) { return v[Undo ? k * kHeap + i : i * kHeaps + k]; };
      const auto out = [&](int k) -> V& { return next[Undo ? i * kHeaps + k : k * kHeap + i]; };
      if constexpr (kHeaps == 3) {
        out(0) = Deal<Span, 0, Undo>::of(in(0), in(1), in(2));
        out(1) = Deal<Span, 1, Undo>::of(in(0), in(1), in(2));
        out(2) = Deal<Span, 2, Undo>::of(in(0), in(1), in(2));
      } else if constexpr (Undo) {
        out(0) = shuffle<Zip<Span, Span, 0>, Span>(in(0), in(1));
        out(1) = shuffle<Zip<Span, Span, 1>, Span>(in(0), in(1));
      } else {
        out(0) = shuffle<Unzip<1, 0>, Span>(in(0), in(1));
        out(1) = shuffle<Unzip<1, 1>, Span>(in(0), in(1));
      }
    }
    LADNN_UNROLL
    for (int i = 0; i < Count; ++i) v[i] = next[i];
    if constexpr (!Undo) deinterleave<Undo, Span, Count, Remaining / kHeaps>(v);
  }
}

}  // namespace ladnn::cpu::LADNN_ISA
