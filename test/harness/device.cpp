#include "harness/device.h"

#include <cstdlib>
#include <cstring>

namespace ladnn::test {

Device::Device(HandleType type) : handle_(Handle::make(type)) {
  if (type == HandleType::CUDA) handle_->set_stream(stream_.emplace().get());
}

Device& Device::shared(HandleType type) {
  static std::array<Device*, 3> devices{};  // never freed: CUDA shuts down before static objects
  Device*& device = devices.at(static_cast<size_t>(type));
  if (!device) device = new Device(type);
  return *device;
}

unsigned char* Device::memory(size_t bytes) {
  constexpr size_t kLeast = size_t{16} << 20;
  if (bytes > capacity_) {
    const size_t wanted = (bytes + bytes / 4) / kLeast * kLeast + kLeast;
    capacity_ = 0;
    memory_.reset();
    memory_ = is_cuda() ? gpu::allocate(wanted)
                        : std::shared_ptr<void>(std::aligned_alloc(256, wanted), std::free);
    if (!memory_) throw std::bad_alloc();
    capacity_ = wanted;
  }
  return static_cast<unsigned char*>(memory_.get());
}

void Device::copy(void* target, const void* source, size_t bytes) const {
  if (is_cuda()) return stream().copy(target, source, bytes);
  std::memcpy(target, source, bytes);
}

void Device::fill(void* target, unsigned char byte, size_t bytes) const {
  if (is_cuda()) return stream().fill(target, byte, bytes);
  std::memset(target, byte, bytes);
}

}  // namespace ladnn::test
