#pragma once

#include "emulator/block.h"

namespace ladnn::emulator {

/// That of an H100. A test may shrink it for the life of a handle of its own.
struct DeviceSize {
  unsigned multiprocessors = 132;
  size_t shared_bytes = kMaxSharedBytes;
};
inline DeviceSize device_size;

}  // namespace ladnn::emulator
