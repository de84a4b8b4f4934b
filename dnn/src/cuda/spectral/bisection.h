// A few values of many tridiagonal or bidiagonal matrices, at a cost in proportion to their number.
#pragma once

#include "cuda/spectral/reduction.h"

namespace ladnn::cuda::spectral {

/// The values that a call returns, by their places in the sorted list.
struct Wanted {
  int first, count;
  bool vectors;
};

inline bool bisection_pays(const DeviceLimits& limits, Wanted wanted, int n, int64_t matrices,
                           int64_t value_size) {
  return !wanted.vectors && wanted.count * value_size * crossovers::kRowsForBisectedByte <= n &&
         matrices * n >= limits.multiprocessors * crossovers::kBisectedRowsForMultiprocessor;
}

/// Eigenvalues ascend, and `singular` values descend.
template <class R>
void bisect(const CudaBackend& backend, Band<R> band, int n, int64_t matrices, bool singular,
            Wanted wanted, R* values);

}  // namespace ladnn::cuda::spectral
