// The only file that knows which backends exist.
#include "common/check.h"
#include "cpu/backend.h"
#include "ladnn/handle.h"
#include "naive/backend.h"
#if LADNN_WITH_CUDA
#include "cuda/factory.h"
#endif

namespace ladnn {

const char* to_string(HandleType type) {
  constexpr std::array kNames{"NAIVE", "CPU", "CUDA"};
  const auto index = static_cast<size_t>(type);
  return index < kNames.size() ? kNames[index] : "(unknown backend)";
}

bool Handle::is_available(HandleType type) {
#if LADNN_WITH_CUDA
  if (type == HandleType::CUDA) return cuda::is_available();
#endif
  return type == HandleType::NAIVE || type == HandleType::CPU;
}

std::unique_ptr<Handle> Handle::make(HandleType type, int device) {
#if LADNN_WITH_CUDA
  if (type == HandleType::CUDA) return cuda::make_handle(device);
#endif
  if (!is_available(type)) fail("Handle: this build of ladnn has no ", to_string(type), " backend");
  if (device != kCurrentDevice && device != 0) {
    fail("Handle: device must be 0 for ", to_string(type), ", got ", device);
  }
  if (type == HandleType::CPU) return std::make_unique<cpu::CpuBackend>();
  return std::make_unique<naive::NaiveBackend>();
}

}  // namespace ladnn
