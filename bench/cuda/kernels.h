#pragma once

#include <cuda_runtime.h>

#include "matrix_source.h"

namespace ladnn::bench {

void queue_generation(const MatrixSource& source, const Destination& to, cudaStream_t stream);
/// Keeps the stream busy for that long.
void queue_delay(double microseconds, cudaStream_t stream);
void queue_empty_kernel(cudaStream_t stream);

}  // namespace ladnn::bench
