// Moves rectangles between global memory, at any strides, and a block's shared memory.
#pragma once

#include "cuda/pack.cuh"
#include "cuda/window.cuh"

#ifdef __CUDA_ARCH__
#define LADNN_UNROLL_BY_FOUR _Pragma("unroll 4")
#else
#define LADNN_UNROLL_BY_FOUR
#endif

namespace ladnn::cuda::blocked {

using lanes::Real;

LADNN_DEVICE int lane_index() { return thread_index() % kWarpSize; }
LADNN_DEVICE int warp_index() { return thread_index() / kWarpSize; }
LADNN_DEVICE int thread_count() { return static_cast<int>(blockDim.x); }
LADNN_DEVICE int warp_count() { return thread_count() / kWarpSize; }

LADNN_PORTABLE constexpr int round_up(int size, int unit) {
  return (size + unit - 1) / unit * unit;
}

/// The block's shared memory, for the whole warp at once. The shuffle keeps the address in a
/// register: the compiler would otherwise rebuild it, from a slow special register, in every loop.
template <class T>
LADNN_DEVICE T* block_memory() {
#ifdef __CUDA_ARCH__
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared_memory<T>()));
  return static_cast<T*>(
      __builtin_assume_aligned(__cvta_shared_to_generic(shuffle(address, 0)), 16));
#else
  return shared_memory<T>();
#endif
}

/// A row length of an odd number of packs, so that threads can each read a row without conflicts.
template <class T>
LADNN_PORTABLE constexpr int pitch_for(int cols) {
  return (round_up(cols, kPackSize<T>) / kPackSize<T> | 1) * kPackSize<T>;
}

/// Starts a copy into shared memory that passes through no register. What is not wanted is zero.
template <class T>
LADNN_DEVICE void copy_async(T* shared, const T* global, bool wanted = true) {
#ifdef __CUDA_ARCH__
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(shared))),
               "l"(global), "n"(sizeof(T)), "r"(wanted ? static_cast<int>(sizeof(T)) : 0));
#else
  *shared = wanted ? *global : T{};
#endif
}

/// Waits for the copies that this thread has started. A barrier then shows them to others.
LADNN_DEVICE void await_copies() {
#ifdef __CUDA_ARCH__
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// Calls `f(row, col, entry)` with neighbouring lanes on neighbouring addresses. This warp is
/// number `warp` of the `warps` that share the work.
template <class T, class F>
LADNN_DEVICE void for_each_entry(Window<T> matrix, int warp, int warps, F f) {
  const auto walk = [&](Window<T> lines, auto visit) {
    LADNN_NO_UNROLL
    for (int place = lane_index(); place < lines.cols; place += kWarpSize) {
      T* entry = lines.data + (warp * lines.row_stride + place * lines.col_stride);
      const int64_t step = warps * lines.row_stride;
      LADNN_UNROLL_BY_FOUR
      for (int line = warp; line < lines.rows; line += warps, entry += step) {
        visit(line, place, *entry);
      }
    }
  };
  if (matrix.is_column_major()) {
    walk(matrix.transposed(), [&](int line, int place, T& entry) { f(place, line, entry); });
  } else {
    walk(matrix, f);
  }
}

/// The same, shared by the whole block.
template <class T, class F>
LADNN_DEVICE void for_each_entry(Window<T> matrix, F f) {
  for_each_entry(matrix, warp_index(), warp_count(), f);
}

/// Rows in shared memory.
template <class T>
struct Rows {
  T* data;
  int pitch;

  LADNN_DEVICE T* operator[](int row) const { return data + row * pitch; }

  LADNN_DEVICE void fetch(Window<const T> from) const {
    for_each_entry(from, [&](int i, int j, const T& entry) { copy_async((*this)[i] + j, &entry); });
  }
  LADNN_DEVICE void store(Window<T> to) const {
    for_each_entry(
        to, [&](int i, int j, T& entry) { entry = lanes::conj_if(to.conjugate, (*this)[i][j]); });
  }
};

}  // namespace ladnn::cuda::blocked
