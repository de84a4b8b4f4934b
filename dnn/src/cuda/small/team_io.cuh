// Moves a team's matrix between global memory, at any strides, and its threads' registers. Lanes
// always walk the axis of shorter stride, and the team transposes if it wants the other one.
#pragma once

#include "cuda/small/team.cuh"
#include "cuda/window.cuh"

namespace ladnn::cuda {

/// Up to `width` columns from `first`. A team that is not live gets no columns to write.
template <class T, int N>
LADNN_DEVICE Window<T> window(const Team<N>& team, const Matrices<T>& view, int64_t first = 0,
                              int width = N) {
  const int64_t left = std::is_const_v<T> || team.is_live ? view.cols - first : 0;
  const int cols = left < 0 ? 0 : static_cast<int>(left < width ? left : width);
  return {view.at(team.index) + first * view.col_stride,
          static_cast<int>(view.rows),
          cols,
          view.row_stride,
          view.col_stride,
          view.conjugate};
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

/// a[i] = src(row_map[i], lane) within `part`, and zero elsewhere. `tile` may be `nullptr`.
template <class T, int N, class FreeTile, class RowMap = InOrder>
LADNN_DEVICE void load_column(const Team<N>& team, Window<const T> src, T (&a)[N], FreeTile tile,
                              Part part = {}, const RowMap& row_map = {}) {
  const auto take = [&](int i, T value) { a[i] = value; };
  lanes::set_unit_vector(a, -1);
  if (src.is_column_major()) {
    walk_column<N>(team.lane, src.transposed(), part.transposed(), InOrder{}, row_map, take);
    team.transpose(a, tile);
  } else {
    walk_column<N>(team.lane, src, part, row_map, InOrder{}, take);
  }
  lanes::for_each(a, [&](T& x) { x = lanes::conj_if(src.conjugate, x); });
}

template <class T, int N, class FreeTile>
LADNN_DEVICE void load_row(const Team<N>& team, Window<const T> src, T (&a)[N], FreeTile tile,
                           Part part = {}) {
  load_column(team, src.transposed(), a, tile, part.transposed());
}

/// dst(row_map[i], lane) = a[i], where `dst` is known to be row-major.
template <class T, int N, class RowMap = InOrder>
LADNN_DEVICE void store_column_directly(const Team<N>& team, Window<T> dst, const T (&a)[N],
                                        const RowMap& row_map = {}) {
  walk_column<N>(team.lane, dst, {}, row_map, InOrder{},
                 [&](int i, T& element) { element = lanes::conj_if(dst.conjugate, a[i]); });
}

/// The same for any `dst`; it may leave `a` transposed.
template <class T, int N, class FreeTile, class RowMap = InOrder>
LADNN_DEVICE void store_column(const Team<N>& team, Window<T> dst, T (&a)[N], FreeTile tile,
                               const RowMap& row_map = {}) {
  if (!dst.is_column_major()) return store_column_directly(team, dst, a, row_map);
  team.transpose(a, tile);
  dst.data += (row_map[team.lane] - team.lane) * dst.row_stride;
  store_column_directly(team, dst.transposed(), a);
}

/// Entry `lane` of a vector, or zero past its end.
template <class T, int N>
LADNN_DEVICE T load_entry(const Team<N>& team, const Matrices<const T>& src) {
  if (team.lane >= src.cols) return lanes::zero<T>();
  return lanes::conj_if(src.conjugate, src.at(team.index)[team.lane * src.col_stride]);
}

template <class T, int N>
LADNN_DEVICE void store_entry(const Team<N>& team, const Matrices<T>& dst, T value) {
  if (team.is_live && team.lane < dst.cols) dst.at(team.index)[team.lane] = value;
}

}  // namespace ladnn::cuda
