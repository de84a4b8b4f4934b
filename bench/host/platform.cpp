#include "platform.h"

#include <omp.h>
#include <unistd.h>

#include <cstring>

#include "host/routes.h"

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
  void copy(void* to, const void* from, size_t bytes) override {
    constexpr size_t kLeastForThread = 1 << 17;
    const size_t parts = std::min<size_t>(omp_get_max_threads(), bytes / kLeastForThread);
    if (parts < 2) return static_cast<void>(std::memcpy(to, from, bytes));
#pragma omp parallel for
    for (size_t i = 0; i < parts; ++i) {
      const size_t first = bytes * i / parts, end = bytes * (i + 1) / parts;
      std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first,
                  end - first);
    }
  }
  double time(const std::function<void()>& work) override { return time_on_host(work); }
  std::vector<Rival> rivals(const Cell& cell) override {
    return cell.backend == HandleType::CPU ? host_rivals(*this, cell) : std::vector<Rival>{};
  }

 private:
  std::unique_ptr<std::byte[]> memory_;
};

}  // namespace

std::unique_ptr<Platform> make_host_platform(HandleType type) {
  return std::make_unique<HostPlatform>(type);
}

}  // namespace ladnn::bench
