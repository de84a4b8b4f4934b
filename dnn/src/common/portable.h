// Annotations for code that both nvcc and the host compiler build.
#pragma once

#ifdef __CUDACC__
#define LADNN_PORTABLE __host__ __device__ __forceinline__
#else
#define LADNN_PORTABLE inline
#endif

// On the GPU, unrolling is what keeps arrays in registers. The host compiler decides for itself.
#ifdef __CUDA_ARCH__
#define LADNN_UNROLL _Pragma("unroll")
#define LADNN_NO_UNROLL _Pragma("unroll 1")
#else
#define LADNN_UNROLL
#define LADNN_NO_UNROLL
#endif
