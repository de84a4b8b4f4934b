// Messages between resident blocks. Every 32 bits of a value share a word with the number of the
// step that sent them, so a reader needs no flag and no fence: it reads until the numbers match.
#pragma once

#include "cuda/blocked/transfer.cuh"
#include "cuda/cluster.cuh"

namespace ladnn::cuda {

/// Two values that travel together.
template <class T>
struct Couple {
  T first, second;
};

/// One V as it was read. Step numbers start from 1, and the mail from zero.
template <class V>
struct Letter {
  static constexpr int kWords = sizeof(V) / 4;
  struct Halves {
    uint32_t of[kWords];
  };
  uint64_t words[kWords];

  LADNN_DEVICE bool is_from(uint32_t step) const {
    bool all = true;
    LADNN_UNROLL
    for (int i = 0; i < kWords; ++i) all &= static_cast<uint32_t>(words[i] >> 32) == step;
    return all;
  }
  LADNN_DEVICE V value() const {
    Halves halves;
    LADNN_UNROLL
    for (int i = 0; i < kWords; ++i) halves.of[i] = static_cast<uint32_t>(words[i]);
    return lanes::bit_cast<V>(halves);
  }
};

/// The place of a letter in global memory. Eight neighbours interleave their pairs of words, so
/// that each read of a warp takes whole cache lines.
template <class V>
struct Slot {
  static constexpr int kWords = Letter<V>::kWords, kNeighbours = 8;
  uint64_t* words = nullptr;

  /// Slot `index` of the array that starts at `mail`.
  static LADNN_DEVICE Slot in(uint64_t* mail, unsigned index) {
    const unsigned offset = index / kNeighbours * (kNeighbours * kWords) + index % kNeighbours * 2;
    return {mail + (kWords <= 2 ? index * kWords : offset)};
  }
  /// The first or the second value of a `Couple`.
  template <class T>
  LADNN_DEVICE Slot<T> half(int which) const {
    return {words + int64_t{which} * (kWords == 2 ? 1 : kWords / 2 * kNeighbours)};
  }

  LADNN_DEVICE void post(V value, uint32_t step) const {
    const auto halves = lanes::bit_cast<typename Letter<V>::Halves>(value);
    const auto word = [&](int i) { return uint64_t{step} << 32 | halves.of[i % kWords]; };
    LADNN_UNROLL
    for (int i = 0; i < kWords; i += 2)
      store(words + int64_t{i} * kNeighbours, word(i), word(i + 1));
  }
  LADNN_DEVICE Letter<V> peek() const {
    Letter<V> letter;
    LADNN_UNROLL
    for (int i = 0; i < kWords; i += 2) load(words + int64_t{i} * kNeighbours, letter.words + i);
    return letter;
  }
  LADNN_DEVICE V await(uint32_t step) const {
    for (;; let_others_run()) {
      if (const Letter<V> letter = peek(); letter.is_from(step)) return letter.value();
    }
  }

 private:
  // Two words at a time where there are two. Each word by itself is atomic.
  static LADNN_DEVICE void store(uint64_t* to, uint64_t first, uint64_t second) {
#ifdef __CUDACC__
    if constexpr (kWords == 1) {
      asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(to), "l"(first));
    } else {
      asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(to), "l"(first),
                   "l"(second));
    }
#else
    to[0] = first;
    if constexpr (kWords > 1) to[1] = second;
#endif
  }
  static LADNN_DEVICE void load(const uint64_t* from, uint64_t* to) {
#ifdef __CUDACC__
    if constexpr (kWords == 1) {
      asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(to[0]) : "l"(from));
    } else {
      asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                   : "=l"(to[0]), "=l"(to[1])
                   : "l"(from));
    }
#else
    to[0] = from[0];
    if constexpr (kWords > 1) to[1] = from[1];
#endif
  }
};

/// The block calls `deliver(i, value)` with the letter at `slot(i)`, for each i in [first, end).
/// An empty slot is skipped. Thread t gets first + t and so on, with several reads under way at
/// once.
template <class V, class Find, class Deliver>
LADNN_DEVICE void receive(int first, int end, uint32_t step, Find slot, Deliver deliver) {
  constexpr int kAtOnce = sizeof(V) <= 16 ? 4 : 2;
  const int threads = thread_count();
  LADNN_NO_UNROLL
  for (int base = first + thread_index(); base < end; base += kAtOnce * threads) {
    Slot<V> slots[kAtOnce];
    LADNN_UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      slots[i] = base + i * threads < end ? slot(base + i * threads) : Slot<V>{};
    }
    Letter<V> letters[kAtOnce] = {};
    for (bool late = true; late;) {
      LADNN_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        if (slots[i].words) letters[i] = slots[i].peek();
      }
      late = false;
      LADNN_UNROLL
      for (int i = 0; i < kAtOnce; ++i) late |= slots[i].words && !letters[i].is_from(step);
      if (late) let_others_run();
    }
    LADNN_UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      if (slots[i].words) deliver(base + i * threads, letters[i].value());
    }
  }
}

}  // namespace ladnn::cuda
