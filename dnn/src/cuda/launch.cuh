// The one way in which kernels start. The emulator supplies its own `cuda_runtime.h`.
#pragma once

#include <type_traits>

#include "cuda/backend.h"

namespace ladnn::cuda {

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
LADNN_PORTABLE constexpr int round_up(int size, int unit) {
  return (size + unit - 1) / unit * unit;
}

/// Every device that has clusters takes this many blocks in one. Hopper takes twice as many.
inline constexpr int kPortableCluster = 8;

struct Grid {
  int64_t blocks;
  int threads;
  size_t shared_bytes = 0;
  /// Consecutive blocks that form a cluster. More than one needs `DeviceLimits::has_clusters`.
  int cluster = 1;
  /// All blocks are resident at once. There may be at most `resident_blocks` of them.
  bool cooperative = false;
  /// The blocks may start before the kernel ahead of them has ended; see `follow`.
  bool follows = false;
};

/// Hides the latency of a launch behind the kernel ahead. The kernel's first step must be
/// `await_kernel_ahead()`.
inline Grid follow(Grid grid) {
  grid.follows = true;
  return grid;
}

template <class... Params>
void opt_in(const CudaBackend& backend, void (*kernel)(Params...), const Grid& grid) {
  constexpr size_t kSharedBytesWithoutOptIn = size_t{48} * 1024;
  if (grid.shared_bytes > kSharedBytesWithoutOptIn) {
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    backend.limits().shared_bytes_per_block),
               "raise a kernel's shared memory limit");
  }
  if (grid.cluster > kPortableCluster) {
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
               "raise a kernel's cluster limit");
  }
}

/// How many blocks with `grid`'s threads and shared memory the device holds at once. For `run`,
/// where the handle's device is current; planning can count on one for each multiprocessor.
template <class... Params>
int resident_blocks(const CudaBackend& backend, void (*kernel)(Params...), const Grid& grid) {
  opt_in(backend, kernel, grid);
  int each = 0;
  check_cuda(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, grid.threads, grid.shared_bytes),
      "query a kernel's occupancy");
  return each * backend.limits().multiprocessors;
}

/// Queues a kernel on the backend's stream. Grids and blocks have one dimension.
template <class... Params>
void launch(const CudaBackend& backend, void (*kernel)(Params...), Grid grid,
            const std::type_identity_t<Params>&... args) {
  if (grid.blocks > INT32_MAX) fail("CUDA: a grid must have under 2^31 blocks, got ", grid.blocks);
  opt_in(backend, kernel, grid);
  cudaLaunchAttribute attributes[3];
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = backend.stream();
  config.attrs = attributes;
  if (grid.cluster > 1) {
    cudaLaunchAttribute& attribute = attributes[config.numAttrs++];
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {static_cast<unsigned>(grid.cluster), 1, 1};
  }
  if (grid.cooperative) {
    cudaLaunchAttribute& attribute = attributes[config.numAttrs++];
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
  }
  if (grid.follows && backend.limits().has_clusters) {  // both came with sm_90
    cudaLaunchAttribute& attribute = attributes[config.numAttrs++];
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
  }
  check_cuda(cudaLaunchKernelEx(&config, kernel, args...), "launch a kernel");
}

}  // namespace ladnn::cuda
