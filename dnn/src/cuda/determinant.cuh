// The end of a determinant whose pivots are spread over a warp's threads.
#pragma once

#include "cuda/small/stored.cuh"
#include "lanes/lu.h"
#include "lanes/weights.h"

namespace ladnn::cuda {

/// The product over each aligned group of `Width` threads.
template <int Width, class T>
LADNN_DEVICE lanes::WideProduct<T> product_across(lanes::WideProduct<T> own) {
  LADNN_UNROLL
  for (int bits = Width / 2; bits > 0; bits /= 2) {
    own = own *
          lanes::WideProduct<T>{shuffle_xor(own.mantissa, bits), shuffle_xor(own.exponent, bits)};
  }
  return own;
}

/// The same for weights. All threads get one thread's, since another order rounds differently.
template <int Width, class T>
LADNN_DEVICE lanes::Turn<T> turn_across(lanes::Turn<T> own) {
  return {shuffle(reduce<Width>(own.phase, [](T a, T b) { return a * b; }), 0, Width),
          reduce<Width>(own.slope, [](auto a, auto b) { return a + b; })};
}

/// Lets one thread store a matrix's scalars as a lane does.
struct ScalarStore {
  int index;

  template <class S>
  LADNN_DEVICE void store(const Matrices<S>& dst, S value) const {
    Stored<S>(dst).store(dst.at(index), value);
  }
};

template <class T, class R>
LADNN_DEVICE void write_determinant(const DetTask<T, R>& task, int index, lanes::WideProduct<T> det,
                                    int32_t status) {
  ScalarStore scalars{index};
  lanes::store_determinant(scalars, task, det, {static_cast<R>(status)});
}

}  // namespace ladnn::cuda
