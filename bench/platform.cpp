#include "platform.h"

#include <chrono>

#include "common/check.h"

namespace ladnn::bench {

std::byte* Platform::allocate(size_t bytes) {
  constexpr size_t kAlignment = 256;
  void* start = arena_.data() + used_;
  size_t space = free_bytes();
  if (!std::align(kAlignment, bytes, start, space)) {
    fail("out of memory: ", bytes, " more bytes are needed, and ", space, " are free");
  }
  used_ = arena_.size() - space + bytes;
  return static_cast<std::byte*>(start);
}

std::unique_ptr<Platform> make_platform(HandleType type) {
#if LADNN_WITH_CUDA
  if (type == HandleType::CUDA) return make_cuda_platform();
#endif
  return make_host_platform(type);
}

double time_on_host(const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  work();
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

}  // namespace ladnn::bench
