// The outputs of calls that have nothing to compute.
#include "common/half.h"
#include "cuda/launch.cuh"
#include "cuda/warp.cuh"

namespace ladnn::cuda {
namespace {

constexpr int kThreads = 256;

template <class T>
__global__ void set_diagonals(Matrices<T> output, T one, int64_t side, int64_t count) {
  const int64_t index = int64_t{block_index()} * kThreads + thread_index();
  if (index >= count) return;
  output.data[index / side * output.rows * output.cols + index % side * (output.cols + 1)] = one;
}

}  // namespace

void CudaBackend::fill(const Matrices<void>& output, DType dtype, bool identity) {
  const int64_t batch = output.batch.size(), side = std::min(output.rows, output.cols);
  const size_t bytes = batch * output.rows * output.cols * size_in_bytes(dtype);
  check_cuda(cudaMemsetAsync(output.data, 0, bytes, stream_), "clear an output");
  if (!identity) return;
  dispatch_one<lanes::Complex>(dtype, [&]<class T>(T one) {
    launch(*this, set_diagonals<T>, {ceil_div(batch * side, kThreads), kThreads}, output.as<T>(),
           one, side, batch * side);
  });
}

}  // namespace ladnn::cuda
