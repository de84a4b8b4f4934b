// Moves matrices of any strides between memory and a grid of vectors, a matrix to each lane.
#pragma once

#include "cpu/simd/vector.h"
#include "lanes/looped/grid.h"

namespace ladnn::cpu::LADNN_ISA {

/// Which matrices the lanes hold. Lanes beyond `count` repeat the last one, so they need no more
/// iterations than it does.
struct Members {
  int64_t first;
  int count;
};

/// Which columns of its matrix each lane takes.
struct Window {
  int64_t first = 0, count = 0;
  /// If not 0, all lanes hold one matrix, and each starts so many columns after the one before.
  /// Those that would pass the matrix's end overlap the others instead.
  int64_t share = 0;

  int64_t start_of(int lane, int64_t columns) const {
    return first + (share * (lane + 1) <= columns ? share * lane : columns - share);
  }
};

/// For elements of type S, which are of the lane's precision or Int32.
template <class S, class T>
struct Packing {
  static void load(const Matrices<const S>& from, Members members, const Window& window,
                   const lanes::Grid<T>& to);
  static void store(const Matrices<S>& to, Members members, const Window& window,
                    const lanes::Grid<T>& from);
};

}  // namespace ladnn::cpu::LADNN_ISA
