// Moves a team's matrix between global memory, at any strides, and its threads' registers. Lanes
// always walk the axis of shorter stride, and the team transposes if it wants the other one.
#pragma once

#include "cuda/small/stored.cuh"
#include "cuda/small/team.cuh"
#include "cuda/window.cuh"

namespace ladnn::cuda {

/// A window whose memory may hold 16-bit numbers.
template <class T>
struct StoredWindow {
  Window<T> shape;
  Stored<T> memory;

  LADNN_DEVICE StoredWindow transposed() const { return {shape.transposed(), memory}; }
  LADNN_DEVICE Window<typename Stored<T>::Half> halves() const {
    return {memory.half_at(shape.data), shape.rows,       shape.cols,
            shape.row_stride,           shape.col_stride, false};
  }
};

/// Up to `width` columns from `first`. A team that is not live gets no columns to write.
template <class T, int N>
LADNN_DEVICE StoredWindow<T> window(const Team<N>& team, const Matrices<T>& view, int64_t first = 0,
                                    int width = N) {
  const int64_t left = std::is_const_v<T> || team.is_live ? view.cols - first : 0;
  const int cols = left < 0 ? 0 : static_cast<int>(left < width ? left : width);
  return {{view.at(team.index) + first * view.col_stride, static_cast<int>(view.rows), cols,
           view.row_stride, view.col_stride, view.conjugate},
          Stored<T>(view)};
}

struct InOrder {
  LADNN_DEVICE int operator[](int i) const { return i; }
};

/// Calls `f(i, element)` down the thread's own column; maps give the indices in memory.
template <int N, class T, class RowMap, class ColMap, class F>
LADNN_DEVICE void walk_column(int lane, Window<T> matrix, Part part, const RowMap& row_map,
                              const ColMap& col_map, F f) {
  const unsigned own = 1U << lane;
  unsigned wanted =
      (part.above ? own - 1 : 0) | (part.diagonal ? own : 0) | (part.below ? ~(own - 1) ^ own : 0);
  wanted &= lane < matrix.cols && matrix.rows ? kWholeWarp >> (kWarpSize - matrix.rows) : 0;
  T* column = matrix.data + col_map[lane] * matrix.col_stride;
  LADNN_UNROLL
  for (int i = 0; i < N; ++i) {
    if constexpr (std::is_same_v<RowMap, InOrder>) {
      if (wanted >> i & 1) f(i, *column);
      column += matrix.row_stride;
    } else {
      if (wanted >> i & 1) f(i, column[row_map[i] * matrix.row_stride]);
    }
  }
}

/// Fills `a` from the thread's own column, or leaves zeros.
template <class T, int N, class RowMap, class ColMap>
LADNN_DEVICE void read_own_column(int lane, StoredWindow<const T> src, Part part,
                                  const RowMap& row_map, const ColMap& col_map, T (&a)[N]) {
  lanes::set_unit_vector(a, -1);
  if constexpr (kMayBeHalf<T>) {
    if (src.memory.is_half()) {
      walk_column<N>(lane, src.halves(), part, row_map, col_map,
                     [&](int i, uint16_t half) { a[i] = parked(half); });
      return widen_parked({src.memory.storage}, a);
    }
  }
  walk_column<N>(lane, src.shape, part, row_map, col_map, [&](int i, T value) { a[i] = value; });
}

/// a[i] = src(row_map[i], lane) within `part`, and zero elsewhere. `tile` may be `nullptr`.
template <class T, int N, class FreeTile, class RowMap = InOrder>
LADNN_DEVICE void load_column(const Team<N>& team, StoredWindow<const T> src, T (&a)[N],
                              FreeTile tile, Part part = {}, const RowMap& row_map = {}) {
  if (src.shape.is_column_major()) {
    read_own_column(team.lane, src.transposed(), part.transposed(), InOrder{}, row_map, a);
    team.transpose(a, tile);
  } else {
    read_own_column(team.lane, src, part, row_map, InOrder{}, a);
  }
  lanes::for_each(a, [&](T& x) { x = lanes::conj_if(src.shape.conjugate, x); });
}

template <class T, int N, class FreeTile>
LADNN_DEVICE void load_row(const Team<N>& team, StoredWindow<const T> src, T (&a)[N], FreeTile tile,
                           Part part = {}) {
  load_column(team, src.transposed(), a, tile, part.transposed());
}

/// dst(row_map[i], lane) = a[i], where `dst` is known to be row-major.
template <class T, int N, class RowMap = InOrder>
LADNN_DEVICE void store_column_directly(const Team<N>& team, StoredWindow<T> dst, const T (&a)[N],
                                        const RowMap& row_map = {}) {
  if constexpr (kMayBeHalf<T>) {
    if (dst.memory.is_half()) {
      const HalfFormat format{dst.memory.storage};
      return walk_column<N>(team.lane, dst.halves(), {}, row_map, InOrder{},
                            [&](int i, uint16_t& element) {
                              const uint16_t half = format.narrow(a[i]);
                              team.overflowed |= format.is_infinite(half);
                              element = half;
                            });
    }
  }
  walk_column<N>(team.lane, dst.shape, {}, row_map, InOrder{},
                 [&](int i, T& element) { element = lanes::conj_if(dst.shape.conjugate, a[i]); });
}

/// The same for any `dst`; it may leave `a` transposed.
template <class T, int N, class FreeTile, class RowMap = InOrder>
LADNN_DEVICE void store_column(const Team<N>& team, StoredWindow<T> dst, T (&a)[N], FreeTile tile,
                               const RowMap& row_map = {}) {
  if (!dst.shape.is_column_major()) return store_column_directly(team, dst, a, row_map);
  team.transpose(a, tile);
  dst.shape.data += (row_map[team.lane] - team.lane) * dst.shape.row_stride;
  store_column_directly(team, dst.transposed(), a);
}

template <class T>
LADNN_DEVICE T load_at(StoredWindow<const T> src, int row, int col) {
  return lanes::conj_if(src.shape.conjugate, src.memory.load(&src.shape(row, col)));
}

template <class T, int N>
LADNN_DEVICE void store_at(const Team<N>& team, StoredWindow<T> dst, int row, int col, T value) {
  if (col >= dst.shape.cols) return;
  team.overflowed |=
      dst.memory.store(&dst.shape(row, col), lanes::conj_if(dst.shape.conjugate, value));
}

/// Entry `lane` of a vector, or zero past its end.
template <class T, int N>
LADNN_DEVICE T load_entry(const Team<N>& team, const Matrices<const T>& src) {
  return team.lane < src.cols ? load_at(window(team, src), 0, team.lane) : lanes::zero<T>();
}

/// Inf is an overflow, unless it `is_answer`.
template <class T, int N>
LADNN_DEVICE void store_entry(const Team<N>& team, const Matrices<T>& dst, T value,
                              bool is_answer = false) {
  if (!team.is_live || team.lane >= dst.cols) return;
  team.overflowed |= Stored<T>(dst).store(dst.at(team.index) + team.lane, value) && !is_answer;
}

}  // namespace ladnn::cuda
