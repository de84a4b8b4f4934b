#include "cuda/backend.h"

#include <nvtx3/nvToolsExt.h>

#include "cuda/architecture.h"
#include "cuda/factory.h"

namespace ladnn::cuda {
namespace {

constexpr int kOldestMajorVersion = 8;

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check_cuda(cudaDeviceGetAttribute(&value, which, device), "query the device");
  return value;
}

}  // namespace

bool is_available() {
  int device = 0, major = 0;
  return cudaGetDevice(&device) == cudaSuccess &&
         cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device) == cudaSuccess &&
         major >= kOldestMajorVersion;
}

std::unique_ptr<Handle> make_handle(int device) {
  int count = 0;
  check_cuda(cudaGetDeviceCount(&count), "find a GPU");
  if (device == Handle::kCurrentDevice) check_cuda(cudaGetDevice(&device), "find a GPU");
  if (device < 0 || device >= count) {
    fail("Handle: device must be from 0 to ", count - 1, " for CUDA, got ", device);
  }
  if (const int major = attribute(cudaDevAttrComputeCapabilityMajor, device);
      major < kOldestMajorVersion) {
    fail("Handle: device must have compute capability 8.0 or newer, got ", major, ".x");
  }
  return std::make_unique<CudaBackend>(device);
}

CudaBackend::CudaBackend(int device)
    : device_(device),
      limits_{
          attribute(cudaDevAttrMultiProcessorCount, device),
          attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
          attribute(cudaDevAttrClusterLaunch, device) != 0 && compiled_architecture(device) >= 90} {
  add_own_algorithms();
  add_vendor_algorithms();
}

void CudaBackend::enter(std::string_view opr) {
  guard_.emplace(device_);
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): operator names are literals
  nvtxRangePushA(opr.data());
}

void CudaBackend::leave() noexcept {
  nvtxRangePop();
  guard_.reset();
}

}  // namespace ladnn::cuda
