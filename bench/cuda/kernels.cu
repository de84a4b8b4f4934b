#include "kernels.h"

namespace ladnn::bench {
namespace {

__global__ void generate(MatrixSource source, Destination to) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < to.count * source.rows * source.cols) generate_element(source, to, index);
}

__global__ void spin(int64_t cycles) {
  for (const int64_t start = clock64(); clock64() - start < cycles;) {
  }
}

__global__ void do_nothing() {}

}  // namespace

void queue_generation(const MatrixSource& source, const Destination& to, cudaStream_t stream) {
  constexpr int kThreads = 256;
  const int64_t blocks = (to.count * source.rows * source.cols + kThreads - 1) / kThreads;
  generate<<<blocks, kThreads, 0, stream>>>(source, to);
}

void queue_delay(double microseconds, cudaStream_t stream) {
  constexpr double kCyclesPerMicrosecond = 2000;  // a slower clock only waits longer
  spin<<<1, 1, 0, stream>>>(static_cast<int64_t>(microseconds * kCyclesPerMicrosecond));
}

void queue_empty_kernel(cudaStream_t stream) { do_nothing<<<1, 1, 0, stream>>>(); }

}  // namespace ladnn::bench
