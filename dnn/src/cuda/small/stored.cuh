// Where the small kernels meet memory that may hold 16-bit numbers. The choice is made at run time,
// so that one kernel serves Float32, Float16 and BFloat16.
#pragma once

#include "common/half.h"
#include "cuda/warp.cuh"
#include "lanes/arrays.h"

namespace ladnn::cuda {

template <class T>
inline constexpr bool kMayBeHalf = std::is_same_v<std::remove_const_t<T>, float>;

/// A half's bits wait in its float's register, so that no load holds up the next.
LADNN_DEVICE float parked(uint16_t half) { return lanes::bit_cast<float>(uint32_t{half}); }

template <class Values>
LADNN_DEVICE void widen_parked(HalfFormat format, Values& values) {
  lanes::for_each(values, [&](float& x) {
    x = format.widen(static_cast<uint16_t>(lanes::bit_cast<uint32_t>(x)));
  });
}

/// Reaches a view's elements. Callers work out addresses as though they were of type T, so that
/// 16-bit storage costs the other types no arithmetic.
template <class T>
struct Stored {
  using Value = std::remove_const_t<T>;
  using Half = std::conditional_t<std::is_const_v<T>, const uint16_t, uint16_t>;
  T* origin;
  Storage storage;

  LADNN_DEVICE explicit Stored(const Matrices<T>& view)
      : origin(view.data), storage(view.storage) {}

  LADNN_DEVICE bool is_half() const {
    return kMayBeHalf<T> && __builtin_expect(storage != Storage::Native, 0);
  }
  LADNN_DEVICE Half* half_at(T* element) const {
    return reinterpret_cast<Half*>(origin) + (element - origin);
  }

  LADNN_DEVICE Value load(T* element) const {
    if constexpr (kMayBeHalf<T>) {
      if (is_half()) return HalfFormat{storage}.widen(*half_at(element));
    }
    return *element;
  }

  /// Returns whether a 16-bit result is Inf.
  LADNN_DEVICE bool store(T* element, Value value) const {
    if constexpr (kMayBeHalf<T>) {
      if (is_half()) {
        const HalfFormat format{storage};
        const uint16_t half = format.narrow(value);
        *half_at(element) = half;
        return format.is_infinite(half);
      }
    }
    *element = value;
    return false;
  }
};

LADNN_DEVICE bool may_be_infinite(const HalfResults& results, const void* data) {
  bool allowed = false;
  LADNN_UNROLL
  for (const HalfResults::Output& output : results.outputs)
    allowed |= output.data == data && output.may_be_infinite;
  return allowed;
}

}  // namespace ladnn::cuda
