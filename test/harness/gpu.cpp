#include "harness/gpu.h"

#include "cuda/runtime.h"

namespace ladnn::test::gpu {
namespace {

using cuda::check_cuda;

cudaStream_t typed(void* stream) { return static_cast<cudaStream_t>(stream); }

}  // namespace

bool is_emulated() { return LADNN_EMULATED != 0; }

std::shared_ptr<void> allocate(size_t bytes) {
  void* memory = nullptr;
  check_cuda(cudaMalloc(&memory, bytes), "allocate");
  return {memory, cudaFree};
}

int device_count() {
  int count = 0;
  check_cuda(cudaGetDeviceCount(&count), "count the devices");
  return count;
}

int current_device() {
  int device = 0;
  check_cuda(cudaGetDevice(&device), "get the current device");
  return device;
}

Stream::Stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  stream_.reset(stream, cudaStreamDestroy);
}

void Stream::copy(void* target, const void* source, size_t bytes) const {
  check_cuda(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, typed(get())), "copy");
  synchronize();
}

void Stream::fill(void* target, unsigned char byte, size_t bytes) const {
  check_cuda(cudaMemsetAsync(target, byte, bytes, typed(get())), "fill");
}

void Stream::synchronize() const {
  check_cuda(cudaStreamSynchronize(typed(get())), "finish the stream's work");
}

void Stream::call_on_host(void (*function)(void*), void* argument) const {
  check_cuda(cudaLaunchHostFunc(typed(get()), function, argument), "queue a host function");
}

std::function<void()> Stream::capture(const std::function<void()>& work) const {
  cudaStream_t stream = typed(get());
  cudaGraph_t graph = nullptr;
  check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "begin a capture");
  try {
    work();
  } catch (...) {
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    throw;
  }
  check_cuda(cudaStreamEndCapture(stream, &graph), "end the capture");
  const std::shared_ptr<void> graph_owner(graph, cudaGraphDestroy);
  cudaGraphExec_t executable = nullptr;
  check_cuda(cudaGraphInstantiateWithFlags(&executable, graph, 0), "instantiate the graph");
  return [=, owner = std::shared_ptr<void>(executable, cudaGraphExecDestroy)] {
    check_cuda(cudaGraphLaunch(executable, stream), "replay the graph");
  };
}

}  // namespace ladnn::test::gpu
