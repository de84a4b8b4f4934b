// The Float64 tensor cores, which round as fused multiply-adds do.
#pragma once

#include "cuda/warp.cuh"

namespace ladnn::cuda::blocked {

/// Adds the product of a 32 x 8 and an 8 x 32 matrix, each cut into blocks of 8 rows or columns.
/// Lane 4g + t brings terms (`half`, t) of row or column g of each block, as `[half][block]`. It
/// keeps row g and column 2t + x of block (i, j) of the result in `sum(i, j, x)`.
template <class Sum>
LADNN_DEVICE void multiply_fragments(const double (&left)[2][4], const double (&right)[2][4],
                                     Sum sum) {
#ifndef __CUDACC__
  const double(*const own[])[4] = {left, right};
  const uint64_t* lanes =
      emulator::exchange_in_warp(emulator::Purpose::Shuffle64, std::bit_cast<uint64_t>(&own));
  const auto held_by = [&](int lane) { return *std::bit_cast<decltype(&own)>(lanes[lane]); };
  for (int term = 0; term < 8; ++term) {
    const double* down = held_by(lane_index() / 4 * 4 + term % 4)[0][term / 4];
    for (int x = 0; x < 2; ++x) {
      const double* across = held_by((lane_index() % 4 * 2 + x) * 4 + term % 4)[1][term / 4];
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j) sum(i, j, x) = lanes::fma(down[i], across[j], sum(i, j, x));
      }
    }
  }
  sync_warp();
#elif __CUDA_ARCH__ >= 900
  // Only the larger shapes reach Hopper's full rate.
  LADNN_UNROLL
  for (int block = 0; block < 8; ++block) {
    const int i = block / 4 * 2, j = block % 4;
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+d"(sum(i, j, 0)), "+d"(sum(i, j, 1)), "+d"(sum(i + 1, j, 0)), "+d"(sum(i + 1, j, 1))
        : "d"(left[0][i]), "d"(left[0][i + 1]), "d"(left[1][i]), "d"(left[1][i + 1]),
          "d"(right[0][j]), "d"(right[1][j]));
  }
#else
  LADNN_UNROLL
  for (int step = 0; step < 32; ++step) {
    const int half = step / 16, i = step / 4 % 4, j = step % 4;
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(sum(i, j, 0)), "+d"(sum(i, j, 1))
                 : "d"(left[half][i]), "d"(right[half][j]));
  }
#endif
}

}  // namespace ladnn::cuda::blocked
