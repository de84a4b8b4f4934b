// The one way in which kernels start. The emulator supplies its own `cuda_runtime.h`.
#pragma once

#include <type_traits>

#include "cuda/backend.h"

namespace ladnn::cuda {

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

struct Grid {
  int64_t blocks;
  int threads;
  size_t shared_bytes = 0;
};

/// Queues a kernel on the backend's stream. Grids and blocks have one dimension.
template <class... Params>
void launch(const CudaBackend& backend, void (*kernel)(Params...), Grid grid,
            const std::type_identity_t<Params>&... args) {
  constexpr size_t kSharedBytesWithoutOptIn = size_t{48} * 1024;
  if (grid.blocks > INT32_MAX) fail("CUDA: a grid must have under 2^31 blocks, got ", grid.blocks);
  if (grid.shared_bytes > kSharedBytesWithoutOptIn) {
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    backend.limits().shared_bytes_per_block),
               "raise a kernel's shared memory limit");
  }
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = backend.stream();
  check_cuda(cudaLaunchKernelEx(&config, kernel, args...), "launch a kernel");
}

}  // namespace ladnn::cuda
