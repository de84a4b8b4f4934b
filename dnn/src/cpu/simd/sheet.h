// One real matrix whose rows lie along the vectors, for when there are too few matrices to fill the
// lanes, or they are too large for the cache. Each entry meets the same operations in the same
// order as in `lanes/looped`, so it gets the same bits.
#pragma once

#include "cpu/simd/transpose.h"
#include "lanes/looped/grid.h"

namespace ladnn::cpu::LADNN_ISA {

using lanes::for_tiles;
using lanes::Grid;
using lanes::Line;
using lanes::Tile;

/// 0, 1, 2, ...
template <class S>
Vector<S> lane_numbers() {
  Vector<S> numbers(0);
  LADNN_UNROLL
  for (int i = 0; i < Vector<S>::kWidth; ++i) numbers.raw[i] = static_cast<S>(i);
  return numbers;
}

template <unsigned Distance>
struct Across {
  static constexpr unsigned at(unsigned i) { return i ^ Distance; }
};

/// The largest of the lanes, in each of them.
template <class V, unsigned Distance = V::kWidth / 2>
V largest_lane(V x) {
  if constexpr (Distance == 0) {
    return x;
  } else {
    return largest_lane<V, Distance / 2>(max(x, shuffle<Across<Distance>>(x, x)));
  }
}

/// As `lanes::Screen`, without its chain of slow operations.
template <class S>
class QuickScreen {
  using V = Vector<S>;

 public:
  void add(V x) { seen_ |= (x * V(0)).bits(); }
  bool is_finite() const { return !any(V::of_bits(seen_) != V(0)); }

 private:
  typename V::Bits seen_ = {};
};

/// Transposes a square of vectors, which may stay in its place.
template <class V>
LADNN_STEP void copy_transposed(const V* from, ptrdiff_t from_step, V* to, ptrdiff_t to_step) {
  V square[V::kWidth];
  LADNN_UNROLL
  for (int i = 0; i < V::kWidth; ++i) square[i] = from[i * from_step];
  transpose(square);
  LADNN_UNROLL
  for (int i = 0; i < V::kWidth; ++i) to[i * to_step] = square[i];
}

/// Zeros pad both sides to whole squares of vectors.
template <class S>
struct Sheet {
  using V = Vector<S>;
  static constexpr int kWidth = V::kWidth;

  Grid<V> vectors;
  int cols;

  static int vectors_for(int64_t numbers) {
    return static_cast<int>((numbers + kWidth - 1) / kWidth);
  }
  static Sheet take(WorkspaceBundle& bundle, int64_t rows, int64_t cols) {
    const auto padded =
        Grid<V>::take(bundle, int64_t{vectors_for(rows)} * kWidth, vectors_for(cols));
    return {padded.leading(static_cast<int>(rows), padded.cols), static_cast<int>(cols)};
  }

  int rows() const { return vectors.rows; }
  Grid<S> numbers() const {
    return {reinterpret_cast<S*>(vectors.data), rows(), cols, vectors.row_step * kWidth};
  }
  Sheet first_columns(int count) const {
    return {vectors.leading(rows(), vectors_for(count)), count};
  }

  /// Copies `part` of a matrix from its column `first` on, with zeros in the rest of the vectors
  /// that this touches, and says whether it is finite.
  LADNN_STEP bool load(const Matrices<const S>& view, int64_t index, Part part = {},
                       int64_t first = 0) const {
    const Sheet own = *this;
    const S* row = view.at(index) + first * view.col_stride;
    const int64_t row_stride = view.row_stride, step = view.col_stride;
    QuickScreen<S> screen;
    for (int i = 0; i < own.rows(); ++i, row += row_stride) {
      const Span span = own.span_of(part, i);
      V* to = &own.vectors(i, 0);
      int v = span.first / kWidth;
      const auto edge = [&] {
        const int j = v * kWidth;
        screen.add(to[v++] = span.only_within(j, read(row + j * step, step, own.cols - j)));
      };
      if (span.first % kWidth != 0) edge();
      for (; step == 1 && v < span.end / kWidth; ++v) {
        screen.add(to[v] = load_all<S>(row + ptrdiff_t{v} * kWidth));
      }
      while (v * kWidth < span.end) edge();
    }
    for (int i = own.rows(); i % kWidth != 0; ++i) lanes::fill(own.vectors.row(i), V(0));
    return screen.is_finite();
  }

  /// Fills as much of a matrix as the sheet covers: from `part`, and elsewhere with zeros.
  LADNN_STEP void store(const Matrices<S>& view, int64_t index, Part part = {},
                        int64_t first = 0) const {
    const Sheet own = *this;
    S* row = view.at(index) + first * view.col_stride;
    const int64_t row_stride = view.row_stride, step = view.col_stride;
    for (int i = 0, height = static_cast<int>(view.rows); i < height; ++i, row += row_stride) {
      const Span span = own.span_of(part, i);
      const V* from = &own.vectors(i, 0);
      int v = 0;
      const auto whole_vectors = [&](int end, bool within) {
        for (; step == 1 && v < end / kWidth; ++v) {
          store_all(row + ptrdiff_t{v} * kWidth, within ? from[v] : V(0));
        }
      };
      const auto edge = [&] {
        const int j = v * kWidth;
        write(row + j * step, step, own.cols - j, span.only_within(j, from[v++]));
      };
      whole_vectors(span.first, false);
      if (span.first % kWidth != 0) edge();
      whole_vectors(span.end, true);
      if (v * kWidth < span.end) edge();
      whole_vectors(own.cols, false);
      while (v * kWidth < own.cols) edge();
    }
  }

  LADNN_STEP bool is_finite() const {
    QuickScreen<S> screen;
    for (int i = 0; i < rows(); ++i) lanes::for_each(vectors.row(i), [&](V x) { screen.add(x); });
    return screen.is_finite();
  }

  /// Copies one triangle of a square to the other. The vectors on the diagonal swap theirs.
  void mirror(bool upwards) const {
    const ptrdiff_t step = vectors.row_step;
    for (int i = 0; i < vectors.cols; ++i) {
      for (int j = 0; j <= i; ++j) {
        V *lower = &vectors(i * kWidth, j), *upper = &vectors(j * kWidth, i);
        copy_transposed(upwards ? lower : upper, step, upwards ? upper : lower, step);
      }
    }
  }

  void swap_rows(int first, int second) const {
    V *x = &vectors(first, 0), *y = &vectors(second, 0);
    for (int j = 0, count = vectors.cols; j < count; ++j) std::swap(x[j], y[j]);
  }

 private:
  // Some neighbouring columns.
  struct Span {
    int first, end;

    V only_within(int start, V x) const {
      if (first <= start && start + kWidth <= end) return x;
      const V column = lane_numbers<S>() + lanes::constant<V>(start);
      return select((column >= lanes::constant<V>(first)) & (column < lanes::constant<V>(end)), x,
                    V(0));
    }
  };
  Span span_of(Part part, int row) const {
    return {part.below ? 0 : std::min(row + !part.diagonal, cols),
            part.above || row >= cols ? cols : row + part.diagonal};
  }

  static V read(const S* from, int64_t step, int count) {
    if (step == 1) return count >= kWidth ? load_all<S>(from) : load_first<S>(from, count);
    V x(0);
    LADNN_UNROLL
    for (int k = 0; k < kWidth; ++k) x.raw[k] = k < count ? from[k * step] : 0;
    return x;
  }
  static void write(S* to, int64_t step, int count, V x) {
    if (step == 1 && count > 1)
      return count >= kWidth ? store_all(to, x) : store_first(to, count, x);
    for (int k = 0; k < kWidth && k < count; ++k) to[k * step] = x.raw[k];
  }
};

/// c -= a * b, summed in registers in the order of b's rows.
template <class S>
LADNN_STEP void subtract_product(const Grid<Vector<S>>& result, const Grid<S>& left,
                                 const Grid<Vector<S>>& right) {
  using V = Vector<S>;
  const Grid<V> c{result.data, result.rows, result.cols, result.row_step};
  const Grid<V> b{right.data, right.rows, right.cols, right.row_step};
  const Grid<S> a = left;
  if (b.rows == 0) return;
  const auto strip = [&]<int Width>(int col, Tile<Width>) {
    for_tiles<Width == 1 ? 8 : 4>(c.rows, [&]<int Height>(int row, Tile<Height>) {
      V sums[Height][Width];
      const auto each = [](auto f) {
        LADNN_UNROLL
        for (int i = 0; i < Height; ++i) {
          LADNN_UNROLL
          for (int j = 0; j < Width; ++j) f(i, j);
        }
      };
      each([&](int i, int j) { sums[i][j] = c(row + i, col + j); });
      for (int k = 0; k < b.rows; ++k) {
        V factors[Width];
        LADNN_UNROLL
        for (int j = 0; j < Width; ++j) factors[j] = b(k, col + j);
        each([&](int i, int j) { sums[i][j] = fnma(factors[j], V(a(row + i, k)), sums[i][j]); });
      }
      each([&](int i, int j) { c(row + i, col + j) = sums[i][j]; });
    });
  };
  int done = 0;
  for (; done + 3 <= c.cols && done + 4 != c.cols; done += 3) strip(done, Tile<3>{});
  for_tiles<2>(c.cols, strip, done);
}

/// Rows that a substitution keeps in registers.
template <class S>
inline constexpr int kBand = Vector<S>::kWidth < 8 ? Vector<S>::kWidth : 8;

/// Substitutes down a column of vectors, where `finish(k, x)` deals with the diagonal. It reads a
/// column of `a` only after it has stored that row of `x`.
template <int Height, class S, class Finish>
void substitute_tile(Grid<S> a, Line<Vector<S>> x, Finish finish) {
  using V = Vector<S>;
  V own[Height];
  LADNN_UNROLL
  for (int k = 0; k < Height; ++k) own[k] = x[k];
  LADNN_UNROLL
  for (int k = 0; k < Height; ++k) {
    x[k] = own[k] = finish(k, own[k]);
    LADNN_UNROLL
    for (int i = k + 1; i < Height; ++i) own[i] = fnma(own[k], V(a(i, k)), own[i]);
  }
}

/// As `lanes::substitute_forward`.
template <class S>
LADNN_STEP void substitute(const Grid<S>& a, Triangle triangle, const Grid<Vector<S>>& x) {
  using V = Vector<S>;
  if (triangle == Triangle::Absent) return;
  for_tiles<kBand<S>>(x.rows, [&]<int Height>(int first, Tile<Height>) {
    const Grid<V> band = x.from(first, 0).leading(Height, x.cols);
    subtract_product(band, a.from(first, 0), x.leading(first, x.cols));
    const Grid<S> corner = a.from(first, first);
    const bool divides = triangle == Triangle::Stored;
    lanes::Divisor<V> diagonal[Height];
    for (int k = 0; divides && k < Height; ++k) diagonal[k] = lanes::Divisor<V>(V(corner(k, k)));
    for (int j = 0; j < band.cols; ++j) {
      substitute_tile<Height>(corner, band.column(j),
                              [&](int k, V y) { return divides ? diagonal[k].divide(y) : y; });
    }
  });
}

}  // namespace ladnn::cpu::LADNN_ISA
