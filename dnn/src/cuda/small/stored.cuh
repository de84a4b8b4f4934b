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

/// The address of an element, counted from the view's start.
template <class T>
LADNN_DEVICE T* advance(T* data, Storage storage, int64_t elements) {
  if constexpr (kMayBeHalf<T>) {
    using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
    const int64_t bytes = elements * (storage == Storage::Native ? 4 : 2);
    return reinterpret_cast<T*>(reinterpret_cast<Byte*>(data) + bytes);
  } else {
    return data + elements;
  }
}

template <class T>
LADNN_DEVICE T load_element(const T* element, Storage storage) {
  if constexpr (kMayBeHalf<T>) {
    if (storage != Storage::Native) return HalfFormat{storage}.widen(*reinterpret_cast<const uint16_t*>(element));
  }
  return *element;
}

/// Returns whether a 16-bit result is Inf.
template <class T>
LADNN_DEVICE bool store_element(T* element, Storage storage, T value) {
  if constexpr (kMayBeHalf<T>) {
    if (storage != Storage::Native) {
      const HalfFormat format{storage};
      const uint16_t half = format.narrow(value);
      *reinterpret_cast<uint16_t*>(element) = half;
      return format.is_infinite(half);
    }
  }
  *element = value;
  return false;
}

LADNN_DEVICE bool may_be_infinite(const HalfResults& results, const void* data) {
  bool allowed = false;
  LADNN_UNROLL
  for (const HalfResults::Output& output : results.outputs) allowed |= output.data == data && output.may_be_infinite;
  return allowed;
}

}  // namespace ladnn::cuda
