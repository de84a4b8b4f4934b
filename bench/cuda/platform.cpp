#include "platform.h"

#include "cuda/runtime.h"
#include "kernels.h"
#include "vendor.h"

namespace ladnn::bench {
namespace {

using cuda::check_cuda;

class CudaPlatform final : public Platform {
 public:
  CudaPlatform() : Platform(HandleType::CUDA) {
    constexpr size_t kLargestArena = size_t{32} << 30;
    size_t available = 0, total = 0;
    check_cuda(cudaMemGetInfo(&available, &total), "query the memory");
    const size_t bytes = std::min(available / 4 * 3, kLargestArena);
    check_cuda(cudaMalloc(&memory_, bytes), "allocate the arena");
    set_arena({static_cast<std::byte*>(memory_), bytes});
    check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a stream");
    check_cuda(cudaEventCreate(&start_), "create an event");
    check_cuda(cudaEventCreate(&stop_), "create an event");
    handle().set_stream(stream_);
  }
  ~CudaPlatform() override {
    vendor_.reset();
    cudaFree(memory_);
    cudaEventDestroy(start_);
    cudaEventDestroy(stop_);
    cudaStreamDestroy(stream_);
  }

  void generate(const MatrixSource& source, const Destination& to) override {
    queue_generation(source, to, stream_);
    check_cuda(cudaGetLastError(), "generate the input");
  }
  void poison(void* ptr, size_t bytes) override {
    check_cuda(cudaMemsetAsync(ptr, 0xFF, bytes, stream_), "poison a buffer");
  }
  void copy(void* to, const void* from, size_t bytes) override {
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copy");
  }
  void transfer(void* to, const void* from, size_t bytes) override {
    copy(to, from, bytes);
    check_cuda(cudaStreamSynchronize(stream_), "finish a copy");
  }

  // The stream waits while the host queues the work, so launch latency stays out of the events'
  // window. A sample follows a run of the same work, whose host time says how long to wait.
  double time(const std::function<void()>& work) override {
    constexpr double kShortestDelay = 50, kLongestDelay = 1000;
    queue_delay(std::min(kShortestDelay + 2 * last_host_us_, kLongestDelay), stream_);
    check_cuda(cudaEventRecord(start_, stream_), "record an event");
    last_host_us_ = time_on_host(work);
    check_cuda(cudaEventRecord(stop_, stream_), "record an event");
    check_cuda(cudaEventSynchronize(stop_), "run the timed work");
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, start_, stop_), "read the events");
    return 1e3 * milliseconds;
  }
  void run_nothing() override { queue_empty_kernel(stream_); }

  bool is_usable() override {
    cudaGetLastError();  // forgets every error that does not last
    return cudaStreamSynchronize(stream_) == cudaSuccess;
  }
  std::vector<Rival> rivals(const Cell& cell) override {
    if (!vendor_) vendor_.emplace(stream_);
    return vendor_rivals(*vendor_, *this, cell);
  }

 private:
  void* memory_ = nullptr;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t start_ = nullptr, stop_ = nullptr;
  double last_host_us_ = 0;
  std::optional<VendorHandles> vendor_;
};

}  // namespace

std::unique_ptr<Platform> make_cuda_platform() { return std::make_unique<CudaPlatform>(); }

}  // namespace ladnn::bench
