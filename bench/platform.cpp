#include "platform.h"

#include <unistd.h>

#include <chrono>
#include <cstring>

#include "common/check.h"

namespace ladnn::bench {
namespace {

class HostPlatform final : public Platform {
 public:
  explicit HostPlatform(HandleType type) : Platform(type) {
    // Pages that no cell touches cost nothing.
    const size_t bytes = sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE);
    memory_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
    set_arena({memory_.get(), bytes});
  }

  void generate(const MatrixSource& source, const Destination& to) override {
    const int64_t elements = to.count * source.rows * source.cols;
    for (int64_t index = 0; index < elements; ++index) generate_element(source, to, index);
  }
  void poison(void* ptr, size_t bytes) override { std::memset(ptr, 0xFF, bytes); }
  void copy(void* to, const void* from, size_t bytes) override { std::memcpy(to, from, bytes); }
  double time(const std::function<void()>& work) override { return time_on_host(work); }

 private:
  std::unique_ptr<std::byte[]> memory_;
};

}  // namespace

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
  return std::make_unique<HostPlatform>(type);
}

double time_on_host(const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  work();
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

}  // namespace ladnn::bench
