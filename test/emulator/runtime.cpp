#include <cuda_runtime.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "emulator/device_size.h"

struct EmulatedGraph {
  std::vector<std::function<cudaError_t()>> steps;
};

struct EmulatedStream {
  EmulatedGraph* capture = nullptr;
};

namespace {

constexpr size_t kSharedBytesWithoutOptIn = size_t{48} * 1024;
constexpr unsigned kLargestCluster = 16;

thread_local const char* latest_reason = "";

cudaError_t failure(cudaError_t error, const char* reason) {
  latest_reason = reason;
  return error;
}

bool is_capturing(cudaStream_t stream) { return stream && stream->capture; }

template <class Step>
cudaError_t enqueue(cudaStream_t stream, const Step& step) {
  if (!is_capturing(stream)) return step();
  stream->capture->steps.emplace_back(step);
  return cudaSuccess;
}

std::mutex opt_in_mutex;
std::map<const void*, size_t> opted_in_bytes;

bool may_use(const void* kernel, size_t shared_bytes) {
  if (shared_bytes <= kSharedBytesWithoutOptIn) return true;
  const std::lock_guard lock(opt_in_mutex);
  return shared_bytes <= opted_in_bytes[kernel];
}

}  // namespace

namespace ladnn::emulator {

void queue(cudaStream_t stream, const std::function<void()>& work) {
  enqueue(stream, [=] {
    work();
    return cudaSuccess;
  });
}

cudaError_t allow_shared_bytes(const void* kernel, int bytes) {
  if (static_cast<size_t>(bytes) > device_size.shared_bytes) {
    return failure(cudaErrorInvalidValue, "more shared memory than the device has");
  }
  const std::lock_guard lock(opt_in_mutex);
  opted_in_bytes[kernel] = bytes;
  return cudaSuccess;
}

cudaError_t launch(const cudaLaunchConfig_t& config, const void* kernel,
                   const std::function<void()>& call) {
  const unsigned blocks = config.gridDim.x, threads = config.blockDim.x;
  if (blocks == 0 || threads == 0 || threads > kMaxThreads) {
    return failure(cudaErrorInvalidValue, "a grid needs blocks, each of 1 to 1024 threads");
  }
  if (!may_use(kernel, config.dynamicSmemBytes)) {
    return failure(cudaErrorInvalidValue, "more shared memory than the kernel has opted in to");
  }
  GridShape shape{blocks, threads, config.dynamicSmemBytes};
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    if (attribute.id == cudaLaunchAttributeCooperative) shape.cooperative = true;
    if (attribute.id == cudaLaunchAttributeClusterDimension) {
      shape.cluster = attribute.val.clusterDim.x;
    }
  }
  if (shape.cluster > kLargestCluster || blocks % shape.cluster != 0) {
    return failure(cudaErrorInvalidValue, "a grid needs whole clusters, of up to 16 blocks");
  }
  if (shape.cooperative && blocks > device_size.multiprocessors) {
    return failure(cudaErrorInvalidValue, "too many blocks for a cooperative launch");
  }
  return enqueue(config.stream, [=] {
    const char* fault = run_grid(shape, call);
    return fault ? failure(cudaErrorLaunchFailure, fault) : cudaSuccess;
  });
}

}  // namespace ladnn::emulator

const char* cudaGetErrorString(cudaError_t /*error*/) { return latest_reason; }

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  return device == 0 ? cudaSuccess : failure(cudaErrorInvalidValue, "no such device");
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  using ladnn::emulator::device_size;
  if (attribute == cudaDevAttrComputeCapabilityMajor) *value = 9;
  if (attribute == cudaDevAttrMultiProcessorCount)
    *value = static_cast<int>(device_size.multiprocessors);
  if (attribute == cudaDevAttrClusterLaunch) *value = 1;
  if (attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin) {
    *value = static_cast<int>(device_size.shared_bytes);
  }
  return cudaSetDevice(device);
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  return posix_memalign(memory, 256, bytes) == 0
             ? cudaSuccess
             : failure(cudaErrorMemoryAllocation, "out of memory");
}

cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned /*flags*/) {
  return cudaMalloc(memory, bytes);
}

cudaError_t cudaFree(void* memory) {
  std::free(memory);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* target, int byte, size_t bytes, cudaStream_t stream) {
  return enqueue(stream, [=] {
    std::memset(target, byte, bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return enqueue(stream, [=] {
    std::memcpy(target, source, bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = new EmulatedStream;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return is_capturing(stream) ? failure(cudaErrorInvalidValue, "the stream is capturing")
                              : cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, void (*function)(void*), void* argument) {
  ladnn::emulator::queue(stream, [=] { function(argument); });
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  if (!stream || stream->capture) return failure(cudaErrorInvalidValue, "it cannot capture now");
  stream->capture = new EmulatedGraph;
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  *status = is_capturing(stream) ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  if (!is_capturing(stream)) return failure(cudaErrorInvalidValue, "the stream is not capturing");
  *graph = std::exchange(stream->capture, nullptr);
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          uint64_t /*flags*/) {
  *executable = new EmulatedGraph(*graph);
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  for (const auto& step : executable->steps) {
    if (const cudaError_t error = enqueue(stream, step); error != cudaSuccess) return error;
  }
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return cudaGraphDestroy(executable);
}
