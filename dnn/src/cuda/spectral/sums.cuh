// Sums across a warp, a block and a team of resident blocks, each in a fixed order.
#pragma once

#include "cuda/mail.cuh"

namespace ladnn::cuda::spectral {

using lanes::Real;

LADNN_DEVICE int larger(int a, int b) { return a > b ? a : b; }
/// The exponent of the least power of two that is at least `size`.
LADNN_DEVICE int log2_above(int size) { return 32 - __clz(larger(size, 1) - 1); }

/// Divides numbers below 2^21 in three instructions, where an integer division takes twenty.
class Quotient {
 public:
  LADNN_DEVICE explicit Quotient(int divisor)
      : inverse_(lanes::reciprocal(static_cast<float>(divisor))) {}
  LADNN_DEVICE int operator()(int number) const {
    return static_cast<int>((static_cast<float>(number) + 0.5F) * inverse_);
  }

 private:
  float inverse_;
};

template <class T>
LADNN_DEVICE Pack<T>* packs_of(T* elements) {
  return reinterpret_cast<Pack<T>*>(elements);
}

/// sum + x^H a.
template <class T>
LADNN_DEVICE T add_products(Pack<T> x, Pack<T> a, T sum) {
  LADNN_UNROLL
  for (int r = 0; r < kPackSize<T>; ++r) {
    sum = lanes::mul_add(lanes::conj(x.items[r]), a.items[r], sum);
  }
  return sum;
}

/// sum + a * factor.
template <class T>
LADNN_DEVICE Pack<T> add_multiple(Pack<T> a, T factor, Pack<T> sum) {
  LADNN_UNROLL
  for (int r = 0; r < kPackSize<T>; ++r) {
    sum.items[r] = lanes::mul_add(a.items[r], factor, sum.items[r]);
  }
  return sum;
}

/// Sums over the block, with a barrier between `give` and `total`. The threads from `threads` up
/// have nothing to add, and their warps may skip `give`.
template <class V>
struct BlockSum {
  V* of_warps;

  LADNN_DEVICE void give(V value) const {
    value = reduce(value, [](V a, V b) { return a + b; });
    if (lane_index() == 0) of_warps[warp_index()] = value;
  }
  LADNN_DEVICE V total(int threads) const {
    const int warps = smaller(warp_count(), (threads + kWarpSize - 1) / kWarpSize);
    V sum = of_warps[0];
    LADNN_UNROLL_BY_FOUR
    for (int i = 1; i < warps; ++i) sum = sum + of_warps[i];
    return sum;
  }
};

/// The sums that cross a warp together.
inline constexpr int kGroup = 4;

/// Lane l gets the sum of `dots[l % 4]` over its 2^width neighbours, or over the warp.
template <class T>
LADNN_DEVICE T sum_across(const T (&dots)[kGroup], int width) {
  const auto fold = [](T low, T high, int bit) {
    const bool upper = lane_index() & bit;
    return lanes::select(upper, high, low) + shuffle_xor(lanes::select(upper, low, high), bit);
  };
  const T low = fold(dots[0], dots[1], 1), high = fold(dots[2], dots[3], 1);
  T sum = fold(low, high, 2);
  sum = sum + shuffle_xor(sum, 4);
  if (width > 3) sum = sum + shuffle_xor(sum, 8);
  if (width > 4) sum = sum + shuffle_xor(sum, 16);
  return sum;
}

/// Every block posts its part of each sum, and adds up some of the sums. A total travels to all
/// blocks with a second value, which any one of them posts.
template <class T>
struct TeamSum {
  /// `blocks` + 2 arrays of `pitch` letters.
  uint64_t* mail;
  int pitch, blocks, rank;
  Quotient over_blocks;
  uint32_t step;

  LADNN_DEVICE Slot<T> part(int block, int i) const { return Slot<T>::in(mail, block * pitch + i); }
  LADNN_DEVICE Slot<Couple<T>> result(int i) const {
    return Slot<Couple<T>>::in(mail + int64_t{blocks} * pitch * Letter<T>::kWords, i);
  }
  LADNN_DEVICE void post_part(int i, T value) const { part(rank, i).post(value, step); }
  LADNN_DEVICE void post_second(int i, T value) const {
    result(i).template half<T>(1).post(value, step);
  }

  /// Posts this block's share of the totals in [first, end). `room` holds `blocks` more than that.
  LADNN_DEVICE void add_up(int first, int end, T* room) const {
    const int most = over_blocks(end - first + blocks - 1), top = first + rank * most;
    const int rows = larger(0, smaller(most, end - top));
    const Quotient over_rows(rows);
    receive<T>(
        0, rows * blocks, step,
        [&](int i) { return part(0, over_rows(i) * (pitch - rows) + top + i); },
        [&](int i, T value) { room[i] = value; });
    sync_block();
    const int width = smaller(5, larger(0, log2_above(thread_count()) - log2_above(most)));
    const int place = lane_index() & ((1 << width) - 1);
    LADNN_NO_UNROLL
    for (int turn = (thread_index() & -kWarpSize) >> width; turn < rows;
         turn += thread_count() >> width) {
      const int row = turn + (lane_index() >> width);
      T sum = lanes::zero<T>();
      for (int b = place; b < blocks && row < rows; b += 1 << width) {
        sum = sum + room[b * rows + row];
      }
      for (int bit = 1; bit < 1 << width; bit *= 2) sum = sum + shuffle_xor(sum, bit);
      if (place == 0 && row < rows) result(top + row).template half<T>(0).post(sum, step);
    }
  }

  /// Calls `deliver(i, {total, second value})` for each sum in [first, end).
  template <class Deliver>
  LADNN_DEVICE void collect(int first, int end, Deliver deliver) const {
    receive<Couple<T>>(
        first, end, step, [&](int i) { return result(i); }, deliver);
  }
};

}  // namespace ladnn::cuda::spectral
