// Moves rectangles between global memory, at any strides, and a block's shared memory.
#pragma once

#include "cuda/launch.cuh"
#include "cuda/pack.cuh"
#include "cuda/window.cuh"

#ifdef __CUDA_ARCH__
#define LADNN_UNROLL_BY_FOUR _Pragma("unroll 4")
#else
#define LADNN_UNROLL_BY_FOUR
#endif

namespace ladnn::cuda::blocked {

using lanes::Real;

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

/// Starts a copy into shared memory that passes through no register. Zeros follow `bytes`.
template <class T>
LADNN_DEVICE void copy_bytes_async(T* shared, const T* global, int bytes) {
#ifdef __CUDA_ARCH__
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  if constexpr (sizeof(T) == 16) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(address),
                 "l"(global), "r"(bytes));
  } else {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(address),
                 "l"(global), "n"(sizeof(T)), "r"(bytes));
  }
#else
  *shared = T{};
  if (bytes > 0) memcpy(static_cast<void*>(shared), global, bytes);
#endif
}

/// The same for a whole value, or zero if it is not wanted.
template <class T>
LADNN_DEVICE void copy_async(T* shared, const T* global, bool wanted = true) {
  copy_bytes_async(shared, global, wanted ? static_cast<int>(sizeof(T)) : 0);
}

template <class T>
LADNN_DEVICE auto* as_pack(T* entry) {
  using Whole = Pack<std::remove_const_t<T>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Whole, Whole>*>(entry);
}

/// Whether each row starts a pack.
template <class T>
LADNN_DEVICE bool is_aligned(Window<T> matrix) {
  const auto bits = reinterpret_cast<uintptr_t>(matrix.data) | matrix.row_stride * sizeof(T);
  return matrix.col_stride == 1 && bits % sizeof(Pack<T>) == 0;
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

/// Calls `on_pack(row, col, pack)` where the layout allows, and `on_entry` otherwise.
template <class T, class OnPack, class OnEntry>
LADNN_DEVICE void for_each_piece(Window<T> matrix, int warp, int warps, OnPack on_pack,
                                 OnEntry on_entry) {
  constexpr int kSize = kPackSize<T>;
  if (!is_aligned(matrix) || matrix.cols % kSize != 0) {
    return for_each_entry(matrix, warp, warps, on_entry);
  }
  const int shift = smaller(5, 32 - __clz(matrix.cols / kSize - 1)), at_once = kWarpSize >> shift;
  const int first = warp * at_once + (lane_index() >> shift), step = warps * at_once;
  LADNN_NO_UNROLL
  for (int j = (lane_index() & ((1 << shift) - 1)) * kSize; j < matrix.cols; j += kSize << shift) {
    T* entry = matrix.data + (first * matrix.row_stride + j);
    LADNN_UNROLL_BY_FOUR
    for (int i = first; i < matrix.rows; i += step, entry += step * matrix.row_stride) {
      on_pack(i, j, *as_pack(entry));
    }
  }
}

/// Rows in shared memory, each of which starts a pack.
template <class T>
struct Rows {
  T* data;
  int pitch;

  LADNN_DEVICE T* operator[](int row) const { return data + row * pitch; }

  LADNN_DEVICE void fetch(Window<const T> from) const {
    for_each_piece(
        from, warp_index(), warp_count(),
        [&](int i, int j, const Pack<T>& pack) { copy_async(as_pack((*this)[i] + j), &pack); },
        [&](int i, int j, const T& entry) { copy_async((*this)[i] + j, &entry); });
  }

  /// Row i of `to` gets row `source(i)`. Returns whether this thread met NaN or Inf.
  template <class Source>
  LADNN_DEVICE bool store(Window<T> to, int warp, int warps, Source source) const {
    lanes::Screen<Real<T>> screen;
    const auto outgoing = [&](T value) {
      screen.add(value);
      return lanes::conj_if(to.conjugate, value);
    };
    for_each_piece(
        to, warp, warps,
        [&](int i, int j, Pack<T>& target) {
          Pack<T> pack = *as_pack((*this)[source(i)] + j);
          LADNN_UNROLL
          for (T& item : pack.items) item = outgoing(item);
          target = pack;
        },
        [&](int i, int j, T& entry) { entry = outgoing((*this)[source(i)][j]); });
    return screen.caught();
  }
  LADNN_DEVICE void store(Window<T> to, int warp = warp_index(), int warps = warp_count()) const {
    store(to, warp, warps, [](int row) { return row; });
  }
};

}  // namespace ladnn::cuda::blocked
