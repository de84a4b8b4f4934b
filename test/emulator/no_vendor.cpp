// The emulator runs the project's own kernels only.
#include "cuda/backend.h"

namespace ladnn::cuda {

void CudaBackend::add_vendor_algorithms() {}
void CudaBackend::prepare() {}

}  // namespace ladnn::cuda
