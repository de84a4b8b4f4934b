#include "handles.h"

#include <map>
#include <mutex>
#include <vector>

#if LADNN_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace ladnn::python {
namespace {

// No lock, so a child of fork() cannot find one held.
Handle* host_handle() {
  thread_local const std::unique_ptr<Handle> handle = Handle::make(HandleType::CPU);
  return handle.get();
}

// A captured graph may replay on a handle's cuSOLVER state after its thread has ended. So CUDA
// handles belong to the process, and are never destroyed.
class CudaHandles {
 public:
  static CudaHandles& instance() {
    static auto* const handles = new CudaHandles;
    return *handles;
  }

  Handle* take(int device) {
    const std::lock_guard lock(mutex_);
    std::vector<Handle*>& idle = idle_[device];
    if (idle.empty()) return Handle::make(HandleType::CUDA, device).release();
    Handle* handle = idle.back();
    idle.pop_back();
    return handle;
  }

  void give_back(int device, Handle* handle) {
    const std::lock_guard lock(mutex_);
    idle_[device].push_back(handle);
  }

 private:
  std::mutex mutex_;
  std::map<int, std::vector<Handle*>> idle_;
};

}  // namespace

HandleLease::HandleLease(int device)
    : device_(device),
      handle_(device == Place::kHost ? host_handle() : CudaHandles::instance().take(device)) {}

HandleLease::~HandleLease() {
  if (device_ != Place::kHost) CudaHandles::instance().give_back(device_, handle_);
}

void* stream_outside_capture(void* stream) {
#if LADNN_WITH_CUDA
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (stream) cudaStreamIsCapturing(static_cast<cudaStream_t>(stream), &status);
  if (status != cudaStreamCaptureStatusNone) {
    return stream == cudaStreamPerThread ? cudaStreamLegacy : cudaStreamPerThread;
  }
#endif
  return stream;
}

}  // namespace ladnn::python
