// The operators on a `Sheet`, one matrix at a time. Each takes its scratch in its constructor, and
// `run(index)` writes one matrix's outputs and returns its `info`.
#pragma once

#include "cpu/simd/lane.h"
#include "cpu/simd/lone_side.h"

namespace ladnn::cpu::LADNN_ISA {

template <class Task>
class Lone;

/// Larger matrices are factored so many rows at a time, to keep the products within the cache.
inline constexpr int kBlock = 128;

template <class S>
int32_t withdraw(int32_t info, int64_t index, const Matrices<S>& output) {
  using R = RealPart<S>;
  R* matrix = reinterpret_cast<R*>(output.at(index));
  for (int64_t i = 0; i < output.rows * output.cols * kParts<S>; ++i) matrix[i] = lanes::kNaN<R>;
  return info;
}

/// 1-based, or 0 if there is none.
template <class S>
int32_t first_zero(Line<S> x) {
  for (int k = 0; k < x.size; ++k) {
    if (x[k] == S{}) return k + 1;
  }
  return 0;
}

/// A matrix where it lies, which must only be read.
template <class S>
Grid<S> grid_of(const Matrices<const S>& view, int64_t index) {
  return {const_cast<S*>(view.at(index)), static_cast<int>(view.rows), static_cast<int>(view.cols),
          view.row_stride, view.col_stride};
}

/// A slow screen, for after a failure.
template <class S>
LADNN_STEP bool is_finite(const Grid<S>& a, Part part = {}) {
  for (int i = 0; i < a.rows; ++i) {
    const Line<S> row = lanes::row_of_part(a, i, part);
    for (int j = 0; j < row.size; ++j) {
      if (!__builtin_isfinite(std::real(row[j])) || !__builtin_isfinite(std::imag(row[j])))
        return false;
    }
  }
  return true;
}

template <class S>
void set_identity(const Sheet<S>& x, int first_row = 0) {
  for (int i = 0; i < x.rows(); ++i) lanes::fill(x.vectors.row(i), x.zero());
  lanes::fill(x.numbers().from(first_row, 0).diagonal(), S(1));
}

/// Puts each entry of `x` into all of a vector of `room`.
template <class S>
Line<Packed<S>> broadcast(Line<S> x, Line<Packed<S>> room, bool conjugate = false) {
  for (int i = 0; i < x.size; ++i) room.data[i] = conj_if(conjugate, Packed<S>(x[i]));
  return room.leading(x.size);
}

}  // namespace ladnn::cpu::LADNN_ISA
