// Messages between resident blocks. Every 32 bits of a value share a word with the number of the
// step that sent them, so a reader needs no flag and no fence: it reads until the numbers match.
#pragma once

#include "cuda/blocked/transfer.cuh"
#include "cuda/cluster.cuh"

namespace ladnn::cuda::spectral {

/// A slot in global memory for one V. Step numbers start from 1, and slots from zero.
template <class V>
struct alignas(sizeof(V) == 4 ? 8 : 16) Letter {
  static constexpr int kWords = sizeof(V) / 4;
  struct Halves {
    uint32_t of[kWords];
  };
  uint64_t words[kWords];

  LADNN_DEVICE void post(V value, uint32_t step) {
    const auto halves = lanes::bit_cast<Halves>(value);
    LADNN_UNROLL
    for (int i = 0; i < kWords; i += 2) {
      const auto word = [&](int half) { return uint64_t{step} << 32 | halves.of[half % kWords]; };
      store(words + i, word(i), word(i + 1));
    }
  }

  LADNN_DEVICE Letter peek() const {
    Letter copy;
    LADNN_UNROLL
    for (int i = 0; i < kWords; i += 2) load(words + i, copy.words + i);
    return copy;
  }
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

/// Two values that travel together.
template <class T>
struct Couple {
  T first, second;
};

/// The block calls `deliver(i, value)` with the letter at `slot(i)`, for each i in [first, end).
/// A null slot is skipped. Thread t gets first + t and so on, with several reads under way at once.
template <class V, class Slot, class Deliver>
LADNN_DEVICE void receive(int first, int end, uint32_t step, Slot slot, Deliver deliver) {
  constexpr int kAtOnce = sizeof(V) <= 16 ? 4 : 2;
  const int threads = blocked::thread_count();
  LADNN_NO_UNROLL
  for (int base = first + thread_index(); base < end; base += kAtOnce * threads) {
    const Letter<V>* slots[kAtOnce];
    LADNN_UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      slots[i] = base + i * threads < end ? slot(base + i * threads) : nullptr;
    }
    Letter<V> letters[kAtOnce] = {};
    for (bool late = true; late;) {
      LADNN_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        if (slots[i]) letters[i] = slots[i]->peek();
      }
      late = false;
      LADNN_UNROLL
      for (int i = 0; i < kAtOnce; ++i) late |= slots[i] && !letters[i].is_from(step);
      if (late) let_others_run();
    }
    LADNN_UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      if (slots[i]) deliver(base + i * threads, letters[i].value());
    }
  }
}

}  // namespace ladnn::cuda::spectral
