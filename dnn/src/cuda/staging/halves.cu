// 16-bit operands to and from their Float32 twins. A thread moves a run of eight entries, in one
// access where memory allows.
#include <bit>

#include "common/half.h"
#include "cuda/launch.cuh"
#include "cuda/pack.cuh"

namespace ladnn::cuda {
namespace {

constexpr int kThreads = 256, kRun = kPackSize<uint16_t>;

struct alignas(sizeof(Pack<float>)) WideRun {
  float items[kRun];
};

LADNN_DEVICE int64_t first_of_run() {
  return (int64_t{block_index()} * kThreads + thread_index()) * kRun;
}

LADNN_DEVICE bool is_whole_run(const uint16_t* start, int64_t left) {
  return left >= kRun && reinterpret_cast<uintptr_t>(start) % sizeof(Pack<uint16_t>) == 0;
}

__global__ void __launch_bounds__(kThreads)
    widen_runs(const __grid_constant__ Matrices<const uint16_t> src, float* dst, int64_t total) {
  const HalfFormat format{src.storage};
  const int64_t first = first_of_run();
  if (src.is_packed() && src.col_stride == 1 && is_whole_run(src.data + first, total - first)) {
    const auto run = *reinterpret_cast<const Pack<uint16_t>*>(src.data + first);
    WideRun wide;
    LADNN_UNROLL
    for (int i = 0; i < kRun; ++i) wide.items[i] = format.widen(run.items[i]);
    *reinterpret_cast<WideRun*>(dst + first) = wide;
    return;
  }
  int64_t col = first % src.cols, row = first / src.cols % src.rows;
  int64_t index = first / src.cols / src.rows;
  LADNN_NO_UNROLL
  for (int64_t at = first; at < first + kRun && at < total; ++at) {
    dst[at] = format.widen(src.at(index)[src.offset(row, col)]);
    if (++col == src.cols) col = 0, ++row;
    if (row == src.rows) row = 0, ++index;
  }
}

__global__ void __launch_bounds__(kThreads)
    narrow_runs(const float* wide, HalfResults::Output output, HalfFormat format, int64_t total,
                int32_t* info) {
  const int64_t first = first_of_run();
  auto* dst = static_cast<uint16_t*>(output.data);
  const auto narrow = [&](int64_t at, float value) {
    const uint16_t half = format.narrow(value);
    if (!output.may_be_infinite && format.is_infinite(half)) info[at / output.size] = kInfoOverflow;
    return half;
  };
  if (is_whole_run(dst + first, total - first)) {
    const auto values = *reinterpret_cast<const WideRun*>(wide + first);
    Pack<uint16_t> run;
    LADNN_UNROLL
    for (int i = 0; i < kRun; ++i) run.items[i] = narrow(first + i, values.items[i]);
    *reinterpret_cast<Pack<uint16_t>*>(dst + first) = run;
    return;
  }
  LADNN_NO_UNROLL
  for (int64_t at = first; at < first + kRun && at < total; ++at) dst[at] = narrow(at, wide[at]);
}

__global__ void __launch_bounds__(kThreads)
    withdraw_overflows(const __grid_constant__ HalfResults results, int64_t batch, int shift,
                       const int32_t* info) {
  const int64_t thread = int64_t{block_index()} * kThreads + thread_index();
  const int64_t index = thread >> shift, workers = int64_t{1} << shift;
  if (index < batch && info[index] == kInfoOverflow)
    results.withdraw(index, thread % workers, workers);
}

Grid runs_of(int64_t total) { return {ceil_div(total, int64_t{kThreads} * kRun), kThreads}; }

}  // namespace

void CudaBackend::widen(const Matrices<const uint16_t>& src, float* dst) {
  const int64_t total = src.batch.size() * src.rows * src.cols;
  launch(*this, widen_runs, runs_of(total), src, dst, total);
}

void CudaBackend::narrow(const float* const* wide, const HalfResults& results, int64_t batch,
                         int32_t* info) {
  int64_t largest = 0;
  for (int i = 0; i < HalfResults::kCount; ++i) {
    const HalfResults::Output& output = results.outputs[i];
    if (!wide[i]) continue;
    launch(*this, narrow_runs, runs_of(batch * output.size), wide[i], output, results.format,
           batch * output.size, info);
    if (!output.may_be_infinite) largest = std::max(largest, output.size);
  }
  if (largest == 0) return;
  // A thread for about every 256 entries.
  const int shift = static_cast<int>(std::bit_width(static_cast<uint64_t>(largest) >> 9));
  launch(*this, withdraw_overflows, {ceil_div(batch << shift, kThreads), kThreads}, results, batch,
         shift, info);
}

}  // namespace ladnn::cuda
