#pragma once

#include "cuda/spectral/reduction.h"
#include "cuda/warp.cuh"
#include "lanes/arithmetic.h"

namespace ladnn::cuda::spectral {

/// A warp finds the power of two that brings a band's largest entry to about 1.
template <class R>
struct BandScale {
  /// `undo` is zero for a band of zeros, whose values so come out exact.
  R factor, undo;

  LADNN_DEVICE BandScale(Band<R> band, int n) {
    R largest = 0;
    for (int i = lane_index(); i < n; i += kWarpSize) {
      const R off = i + 1 < n ? band.off[i] : 0;
      largest = lanes::max(largest, lanes::max(lanes::abs(band.diagonal[i]), lanes::abs(off)));
    }
    largest = reduce(largest, [](R a, R b) { return lanes::max(a, b); });
    factor = lanes::unit_scale(largest);
    undo = largest > 0 ? lanes::inverse_scale(factor) : 0;
  }
};

}  // namespace ladnn::cuda::spectral
