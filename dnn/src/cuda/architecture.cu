#include "cuda/architecture.h"

#include "cuda/runtime.h"

namespace ladnn::cuda {
namespace {

__global__ void probe() {}

}  // namespace

int compiled_architecture(int device) {
  const DeviceGuard guard(device);
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, probe), "load the kernels");
  return attributes.ptxVersion;
}

}  // namespace ladnn::cuda
