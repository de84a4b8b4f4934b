#pragma once

#include "common/matrices.h"
#include "cuda/warp.cuh"

namespace ladnn::cuda {

template <class T>
inline constexpr int kPackSize = 16 / sizeof(T);

/// Shared memory moves 16 bytes at a time, since the number of accesses bounds most kernels.
template <class T>
struct alignas(16) Pack {
  T items[kPackSize<T>];
};

}  // namespace ladnn::cuda
