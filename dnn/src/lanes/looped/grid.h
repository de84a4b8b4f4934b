// Arrays whose sizes are known only at run time, and the steps on them that the algorithms share.
#pragma once

#include <utility>

#include "common/workspace_bundle.h"
#include "lanes/arrays.h"

/// A function that is compiled once, with all that it calls inlined.
#define LADNN_STEP [[gnu::noinline, gnu::flatten]]

namespace ladnn::lanes {

/// No looped array has a longer side.
inline constexpr int kLongestSide = 512;

template <class T>
struct Line {
  T* data;
  int size;
  ptrdiff_t step = 1;

  static Line take(WorkspaceBundle& bundle, int64_t size) {
    return {bundle.take<T>(size), static_cast<int>(size)};
  }
  T& operator[](int i) const { return data[i * step]; }
  Line from(int i) const { return {data + i * step, size - i, step}; }
  Line leading(int64_t count) const { return {data, static_cast<int>(count), step}; }
};

template <class T>
struct Grid {
  T* data;
  int rows, cols;
  ptrdiff_t row_step, col_step = 1;

  /// An odd step spreads a column over the cache's sets.
  static Grid take(WorkspaceBundle& bundle, int64_t rows, int64_t cols) {
    return {bundle.take<T>(rows, cols | 1), static_cast<int>(rows), static_cast<int>(cols),
            cols | 1};
  }
  static Grid of(Line<T> line) { return {line.data, 1, line.size, 0, line.step}; }

  T& operator()(int i, int j) const { return data[i * row_step + j * col_step]; }
  Line<T> row(int i) const { return {data + i * row_step, cols, col_step}; }
  Line<T> column(int j) const { return {data + j * col_step, rows, row_step}; }
  Line<T> diagonal() const { return {data, rows < cols ? rows : cols, row_step + col_step}; }
  Grid from(int i, int j) const { return {&(*this)(i, j), rows - i, cols - j, row_step, col_step}; }
  Grid leading(int height, int width) const { return {data, height, width, row_step, col_step}; }
  Grid transposed() const { return {data, cols, rows, col_step, row_step}; }
  Grid upside_down() const { return {&(*this)(rows - 1, 0), rows, cols, -row_step, col_step}; }
  Grid reversed() const { return upside_down().transposed().upside_down().transposed(); }
};

// With these, the functions of `lanes/arrays.h` also take lines.
template <class T>
struct RealOf<Line<T>> : RealOf<T> {};
template <class T>
int length(const Line<T>& x) {
  return x.size;
}
template <class T, class F>
void for_each(const Line<T>& x, F f) {
  for (int i = 0; i < x.size; ++i) f(x[i]);
}
template <class T, class F>
void for_each(Line<T>& x, F f) {
  for_each(std::as_const(x), f);
}

template <int Width>
struct Tile {};

/// Covers [0, count) with calls of `f(first, tile)`: as many values as fit the registers side by
/// side, and then fewer.
template <int Width, class F>
void for_tiles(int count, F f, int first = 0) {
  for (; first + Width <= count; first += Width) f(first, Tile<Width>{});
  if constexpr (Width > 1) {
    if (first < count) for_tiles<Width / 2>(count, f, first);
  }
}
template <class T>
inline constexpr int kTileWidth = kIsComplex<T> ? 2 : 4;

/// y -= m * x, or m * conj(x), for the leading entries of x and y. A complex product rounds by the
/// order of its factors, which `XFirst` reverses.
template <bool Conjugate = false, bool XFirst = false, class T>
void subtract_product(Line<T> y, Grid<T> m, Line<T> x) {
  if (m.cols == 0) return;
  for_tiles<kTileWidth<T>>(m.rows, [&]<int Width>(int first, Tile<Width>) {
    T sums[Width];
    LADNN_UNROLL
    for (int i = 0; i < Width; ++i) sums[i] = y[first + i];
    for (int k = 0; k < m.cols; ++k) {
      const T factor = conj_if(Conjugate, x[k]);
      LADNN_UNROLL
      for (int i = 0; i < Width; ++i) {
        if constexpr (XFirst && kIsComplex<T>) {
          sums[i] = mul_add(-factor, m(first + i, k), sums[i]);
        } else {
          sums[i] = mul_add(-m(first + i, k), factor, sums[i]);
        }
      }
    }
    LADNN_UNROLL
    for (int i = 0; i < Width; ++i) y[first + i] = sums[i];
  });
}

/// The entries of row `i` that lie in `part`, which has no gap.
template <class T>
Line<T> row_of_part(Grid<T> a, int i, Part part) {
  const int first = part.below ? 0 : i + !part.diagonal;
  const int end = part.above || i >= a.cols ? a.cols : i + part.diagonal;
  return {&a(i, first), end - first, a.col_step};
}

/// Zero, or NaN where `part` holds NaN or Inf. Sums of these screen several arrays.
template <class T>
LADNN_STEP Real<T> taint(const Grid<T>& a, Part part = {}) {
  using V = Real<T>;
  constexpr int kChains = 4;
  Screen<V> screens[kChains];
  for (int i = 0; i < a.rows; ++i) {
    const Line<T> row = row_of_part(a, i, part);
    for_tiles<kChains>(row.size, [&]<int Width>(int first, Tile<Width>) {
      LADNN_UNROLL
      for (int j = 0; j < Width; ++j) screens[j].add(row[first + j]);
    });
  }
  V total(0);
  LADNN_UNROLL
  for (int j = 0; j < kChains; ++j) total = select(screens[j].caught(), not_a_number<V>(), total);
  return total;
}

/// As `normalise`, on `part` alone.
template <class T>
LADNN_STEP Real<T> normalise_part(const Grid<T>& a, Part part = {}) {
  Real<T> top(0);
  for (int i = 0; i < a.rows; ++i) top = max(top, largest_part(row_of_part(a, i, part)));
  const Real<T> scale = unit_scale(top);
  for (int i = 0; i < a.rows; ++i) {
    Line<T> row = row_of_part(a, i, part);
    multiply(row, scale);
  }
  return scale;
}

template <class T>
void fill(Line<T> x, T value) {
  for_each(x, [&](T& each) { each = value; });
}

template <class T>
LADNN_STEP void fill_identity(const Grid<T>& a) {
  for (int i = 0; i < a.rows; ++i) fill(a.row(i), zero<T>());
  fill(a.diagonal(), constant<T>(1));
}

/// Some columns of a matrix whose row i has a 1 in column `one_in(i)`, and zeros elsewhere.
template <class T, class OneIn>
void set_ones(Grid<T> x, Real<T> first_column, OneIn one_in) {
  using V = Real<T>;
  for (int i = 0; i < x.rows; ++i) {
    V distance = one_in(i) - first_column;
    for_each(x.row(i), [&](T& each) {
      each = T(select(distance == V(0), V(1), V(0)));
      distance = distance - V(1);
    });
  }
}

template <class T>
void drop_imaginary_parts(Line<T> x) {
  if constexpr (kIsComplex<T>) for_each(x, [](T& each) { each = T(real(each)); });
}

template <class T>
void report_zeros(Status<Real<T>>& status, Line<T> diagonal) {
  for (int k = 0; k < diagonal.size; ++k) status.report(is_zero(diagonal[k]), k + 1);
}

/// The 1-based position of the first entry from `first` on whose `size` is largest.
template <class T, class Size>
Real<T> find_largest(Line<T> x, int first, Size size) {
  using V = Real<T>;
  V best = size(x[first]), position = constant<V>(first + 1), found = position;
  for (int i = first + 1; i < x.size; ++i) {
    position = position + V(1);
    const V candidate = size(x[i]);
    found = select(candidate > best, position, found);
    best = max(candidate, best);
  }
  return found;
}

/// Swaps row k with the row that a 1-based pivot names, searching from row `first`. It visits only
/// the rows that some lane names.
template <class T>
LADNN_STEP void swap_rows(const Grid<T>& grid, int k, const Real<T>& named, int first) {
  using V = Real<T>;
  const Grid<T> a = grid;
  const V pivot = named;
  int rows[kLongestSide + 1], count = 0;
  Scalar<V> labels[kLongestSide + 1];
  auto label = static_cast<Scalar<V>>(first);
  for (int i = first; i < a.rows; ++i) {
    rows[count] = i;
    labels[count] = ++label;
    count += any(pivot == V(label)) & (i != k);
  }
  if (count == 0) return;
  for_tiles<2 * kTileWidth<T>>(a.cols, [&]<int Width>(int col, Tile<Width>) {
    T own[Width];
    LADNN_UNROLL
    for (int j = 0; j < Width; ++j) own[j] = a(k, col + j);
    for (int i = 0; i < count; ++i) {
      const auto chosen = pivot == V(labels[i]);
      LADNN_UNROLL
      for (int j = 0; j < Width; ++j) swap_if(chosen, own[j], a(rows[i], col + j));
    }
    LADNN_UNROLL
    for (int j = 0; j < Width; ++j) a(k, col + j) = own[j];
  });
}

/// Stores a result, or NaN for a failed matrix.
template <class Lane, class S, class T, class V>
void store_grid(Lane& lane, const Matrices<S>& dst, Grid<T> values, Status<V> status) {
  lane.store(dst, values);
  lane.poison_if(status.failed(), dst);
}

/// The same for the lane's own columns.
template <class Lane, class S, class T, class V>
void store_own_columns(Lane& lane, const Matrices<S>& dst, Grid<T> values, Status<V> status) {
  lane.store_columns(dst, 0, values);
  lane.poison_if(status.failed(), dst);
}

/// Stores eigenvalues or singular values, which may have overflowed.
template <class Lane, class R, class V>
void store_values(Lane& lane, const Matrices<R>& dst, Line<V> values, Status<V>& status) {
  status.report(has_non_finite(taint(Grid<V>::of(values))), kInfoOverflow);
  store_grid(lane, dst, Grid<V>::of(values), status);
}

/// An operator's algorithm for any size. It has a constructor from `(task, WorkspaceBundle&)` that
/// only takes its scratch, and `run(lane)`, which may be called for one lane after another.
template <class Lane, class Task>
class Looped;

}  // namespace ladnn::lanes
