// Checked calls into the CUDA runtime.
#pragma once

#include <cuda_runtime.h>

#include "common/check.h"

namespace ladnn::cuda {

inline void check_cuda(cudaError_t status, const char* action) {
  if (status != cudaSuccess) fail("CUDA failed to ", action, ": ", cudaGetErrorString(status));
}

/// Makes a device current, and restores the caller's.
class DeviceGuard {
 public:
  explicit DeviceGuard(int device) : device_(device) {
    check_cuda(cudaGetDevice(&previous_), "get the current device");
    if (previous_ != device_) check_cuda(cudaSetDevice(device_), "select the handle's device");
  }
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;
  ~DeviceGuard() {
    if (previous_ != device_) cudaSetDevice(previous_);
  }

 private:
  int device_, previous_ = 0;
};

inline bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  check_cuda(cudaStreamIsCapturing(stream, &status), "query the stream");
  return status != cudaStreamCaptureStatusNone;
}

}  // namespace ladnn::cuda
