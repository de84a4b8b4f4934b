#include "cuda/backend.h"

namespace ladnn::cuda {

void CudaBackend::add_own_algorithms() {}

}  // namespace ladnn::cuda
