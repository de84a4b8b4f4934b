// What the rest of the library sees of the CUDA backend; it needs no CUDA header.
#pragma once

#include "ladnn/handle.h"

namespace ladnn::cuda {

bool is_available();
std::unique_ptr<Handle> make_handle(int device);

}  // namespace ladnn::cuda
