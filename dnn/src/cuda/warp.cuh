// Warp and block primitives. Every thread of a warp takes part in every warp operation.
#pragma once

#include <cuda_runtime.h>

#include "lanes/complex.h"

#define LADNN_DEVICE __device__ __forceinline__

namespace ladnn::cuda {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kWholeWarp = ~0U;

/// The block's dynamic shared memory; kernels declare no other.
template <class T>
LADNN_DEVICE T* shared_memory() {
#ifdef __CUDACC__
  extern __shared__ __align__(16) char shared_bytes[];
  return reinterpret_cast<T*>(shared_bytes);
#else
  return static_cast<T*>(emulated_shared_memory());
#endif
}

LADNN_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
LADNN_DEVICE int block_index() { return static_cast<int>(blockIdx.x); }
LADNN_DEVICE int lane_index() { return thread_index() % kWarpSize; }
LADNN_DEVICE int warp_index() { return thread_index() / kWarpSize; }
LADNN_DEVICE int thread_count() { return static_cast<int>(blockDim.x); }
LADNN_DEVICE int warp_count() { return thread_count() / kWarpSize; }
LADNN_DEVICE void sync_warp() { __syncwarp(); }
LADNN_DEVICE void sync_block() { __syncthreads(); }
/// A barrier that also says whether the flag holds in any thread of the block.
LADNN_DEVICE bool sync_block_any(bool flag) { return __syncthreads_or(flag) != 0; }
LADNN_DEVICE unsigned ballot(bool flag) { return __ballot_sync(kWholeWarp, flag); }
LADNN_DEVICE int warp_max(int value) { return __reduce_max_sync(kWholeWarp, value); }

/// Returns once the stream's earlier work has ended, and lets the next kernel's blocks line up.
LADNN_DEVICE void await_kernel_ahead() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;\ngriddepcontrol.launch_dependents;" ::: "memory");
#endif
}

/// Starts to bring a value into the cache.
LADNN_DEVICE void prefetch([[maybe_unused]] const void* global) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L1 [%0];" ::"l"(global));
#endif
}

/// The value of thread `source` in this thread's aligned group of `width`.
template <class T>
LADNN_DEVICE T shuffle(T value, int source, int width = kWarpSize) {
  if constexpr (lanes::kIsComplex<T>) {
    return {shuffle(value.re, source, width), shuffle(value.im, source, width)};
  } else {
    return __shfl_sync(kWholeWarp, value, source, width);
  }
}

template <class T>
LADNN_DEVICE T shuffle_xor(T value, int bits) {
  if constexpr (lanes::kIsComplex<T>) {
    return {shuffle_xor(value.re, bits), shuffle_xor(value.im, bits)};
  } else {
    return __shfl_xor_sync(kWholeWarp, value, bits);
  }
}

/// Combines the values of each aligned group of `Width` threads, and gives all of them the result.
template <int Width = kWarpSize, class T, class Combine>
LADNN_DEVICE T reduce(T value, Combine combine) {
  LADNN_UNROLL
  for (int bits = Width / 2; bits > 0; bits /= 2) value = combine(value, shuffle_xor(value, bits));
  return value;
}

}  // namespace ladnn::cuda
