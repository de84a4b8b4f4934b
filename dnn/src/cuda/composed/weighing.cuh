// What the matrix functions share: a scaled copy of the input, and factors with weighted columns.
#pragma once

#include "cuda/composed/route.h"
#include "cuda/staging/copy.h"
#include "cuda/staging/status.cuh"
#include "cuda/staging/warps.cuh"
#include "lanes/weights.h"

namespace ladnn::cuda::composed {

inline constexpr int kEntryThreads = 256, kEntriesPerThread = 4;

/// For kernels that call `for_own_entries`.
template <class T>
Grid entry_grid(const Matrices<T>& view) {
  const int64_t blocks =
      ceil_div(view.rows * view.cols, int64_t{kEntryThreads} * kEntriesPerThread);
  return {view.batch.size() * blocks, kEntryThreads};
}

/// Calls `f(matrix, row, column)` for this thread's share of a row-major view.
template <class T, class F>
LADNN_DEVICE void for_own_entries(const Matrices<T>& view, F f) {
  constexpr int kShare = kEntryThreads * kEntriesPerThread;
  const int64_t size = view.rows * view.cols;
  const auto blocks = static_cast<int>((size + kShare - 1) / kShare);
  const int64_t first = int64_t{block_index() % blocks} * kShare + thread_index();
  const auto cols = static_cast<uint32_t>(view.cols);
  const int64_t first_row = first / cols;
  const auto first_col = static_cast<uint32_t>(first - first_row * cols);
  LADNN_UNROLL
  for (uint32_t step = 0; step < kShare; step += kEntryThreads) {
    const uint32_t place = first_col + step;
    if (first + step < size)
      f(block_index() / blocks, first_row + place / cols, int64_t{place % cols});
  }
}

template <class T>
__global__ void __launch_bounds__(kEntryThreads)
    weigh_entries(const __grid_constant__ Matrices<const T> from, const T* __restrict__ weights,
                  const __grid_constant__ Matrices<T> to) {
  for_own_entries(to, [&](int matrix, int64_t row, int64_t col) {
    const T entry = lanes::conj_if(from.conjugate, from.at(matrix)[from.offset(row, col)]);
    to.at(matrix)[to.offset(row, col)] = entry * weights[matrix * to.cols + col];
  });
}

/// to = from * diag(weights), with contiguous weights.
template <class T>
void weigh_columns(const CudaBackend& backend, const Matrices<T>& from, const T* weights,
                   const Matrices<T>& to) {
  launch(backend, weigh_entries<T>, entry_grid(to), from.template as<const T>(), weights, to);
}

template <class R>
LADNN_DEVICE R unit_scale_of(int32_t magnitude) {
  return staging::scale_for<R>(magnitude, staging::Scaling::Target::Unit);
}

}  // namespace ladnn::cuda::composed
