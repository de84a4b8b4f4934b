// One matrix whose rows lie along the vectors, for when there are too few matrices to fill the
// lanes, or they are too large for the cache. Each entry meets the same operations in the same
// order as in `lanes/looped`, so it gets the same bits.
#pragma once

#include "cpu/simd/pairs.h"

namespace ladnn::cpu::LADNN_ISA {

using lanes::abs1;
using lanes::conj;
using lanes::conj_if;
using lanes::constant;
using lanes::for_tiles;
using lanes::Grid;
using lanes::Line;
using lanes::Tile;

/// The real numbers in an element.
template <class S>
inline constexpr int kParts = lanes::kIsComplex<Packed<S>> ? 2 : 1;

/// Each element's position in its vector: 0, 1, 2, ...
template <class S, class R = RealPart<S>>
Vector<R> lane_numbers() {
  Vector<R> numbers(0);
  LADNN_UNROLL
  for (int i = 0; i < Vector<R>::kWidth; ++i) {
    const int position = i / kParts<S>;
    numbers.raw[i] = static_cast<R>(position);
  }
  return numbers;
}

/// Up to `count` elements that lie `step` apart, and then zeros.
template <class S, class R = RealPart<S>>
Packed<S> read(const S* from, int64_t step, int count) {
  constexpr int kEach = kParts<S>;
  const R* numbers = reinterpret_cast<const R*>(from);
  Packed<S> result;
  Vector<R>& x = parts_of(result) = Vector<R>(0);
  if (step == 1) {
    x = count >= result.kWidth ? load_all<R>(numbers) : load_first<R>(numbers, count * kEach);
  } else {
    LADNN_UNROLL
    for (int k = 0; k < x.kWidth; ++k) {
      x.raw[k] = k / kEach < count ? numbers[k / kEach * step * kEach + k % kEach] : 0;
    }
  }
  return result;
}
template <class S, class R = RealPart<S>>
void write(S* to, int64_t step, int count, Packed<S> x) {
  R* numbers = reinterpret_cast<R*>(to);
  if (step == 1 && count >= x.kWidth) return store_all(numbers, parts_of(x));
  if (step == 1 && count > 1) return store_first(numbers, count * kParts<S>, parts_of(x));
  for (int k = 0; k < x.kWidth && k < count; ++k) to[k * step] = entry(x, k);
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
  using V = Vector<RealPart<S>>;

 public:
  void add(Packed<S> x) { seen_ |= (parts_of(x) * V(0)).bits(); }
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
  transpose_square(square);
  LADNN_UNROLL
  for (int i = 0; i < V::kWidth; ++i) to[i * to_step] = square[i];
}

/// Zeros pad both sides to whole squares of vectors.
template <class S>
struct Sheet {
  using V = Packed<S>;
  using Reals = lanes::Real<V>;
  static constexpr int kWidth = V::kWidth;
  static V zero() { return lanes::zero<V>(); }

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
    const bool conjugate = view.conjugate;
    QuickScreen<S> screen;
    for (int i = 0; i < own.rows(); ++i, row += row_stride) {
      const Span span = own.span_of(part, i);
      V* to = &own.vectors(i, 0);
      int v = span.first / kWidth;
      const auto edge = [&] {
        const int j = v * kWidth;
        const V x = conj_if(conjugate, read(row + j * step, step, own.cols - j));
        screen.add(to[v++] = span.only_within(j, x));
      };
      if (span.first % kWidth != 0) edge();
      for (; step == 1 && v < span.end / kWidth; ++v) {
        screen.add(to[v] = conj_if(conjugate, read(row + ptrdiff_t{v} * kWidth, 1, kWidth)));
      }
      while (v * kWidth < span.end) edge();
    }
    for (int i = own.rows(); i % kWidth != 0; ++i) lanes::fill(own.vectors.row(i), zero());
    return screen.is_finite();
  }

  /// Fills as much of a matrix as the sheet covers: from `part`, and elsewhere with zeros.
  LADNN_STEP void store(const Matrices<S>& view, int64_t index, Part part = {},
                        int64_t first = 0) const {
    const Sheet own = *this;
    S* row = view.at(index) + first * view.col_stride;
    const int64_t row_stride = view.row_stride, step = view.col_stride;
    const bool conjugate = view.conjugate;
    for (int i = 0, height = static_cast<int>(view.rows); i < height; ++i, row += row_stride) {
      const Span span = own.span_of(part, i);
      const V* from = &own.vectors(i, 0);
      int v = 0;
      const auto whole_vectors = [&](int end, bool within) {
        for (; step == 1 && v < end / kWidth; ++v) {
          write(row + ptrdiff_t{v} * kWidth, 1, kWidth,
                conj_if(conjugate, within ? from[v] : zero()));
        }
      };
      const auto edge = [&] {
        const int j = v * kWidth;
        write(row + j * step, step, own.cols - j,
              conj_if(conjugate, span.only_within(j, from[v++])));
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
      const Reals column = lane_numbers<S>() + constant<Reals>(start);
      return select((column >= constant<Reals>(first)) & (column < constant<Reals>(end)), x,
                    zero());
    }
  };
  Span span_of(Part part, int row) const {
    return {part.below ? 0 : std::min(row + !part.diagonal, cols),
            part.above || row >= cols ? cols : row + part.diagonal};
  }
};

/// c -= a * b, or conj(a) * b, summed in registers in the order of b's rows.
template <class S>
LADNN_STEP void subtract_product(const Grid<Packed<S>>& result, const Grid<S>& left,
                                 const Grid<Packed<S>>& right, bool conjugate = false) {
  using V = Packed<S>;
  const Grid<V> c{result.data, result.rows, result.cols, result.row_step};
  const Grid<V> b{right.data, right.rows, right.cols, right.row_step};
  const Grid<S> a = left;
  if (b.rows == 0) return;
  const auto strip = [&]<int Width>(int col, Tile<Width>) {
    for_tiles<Width == 1 ? 8 / kParts<S> : 4>(c.rows, [&]<int Height>(int row, Tile<Height>) {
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
        each([&](int i, int j) {
          sums[i][j] = fnma(factors[j], V(a(row + i, k)), sums[i][j], conjugate);
        });
      }
      each([&](int i, int j) { c(row + i, col + j) = sums[i][j]; });
    });
  };
  int done = 0;
  if constexpr (kParts<S> == 1) {
    for (; done + 3 <= c.cols && done + 4 != c.cols; done += 3) strip(done, Tile<3>{});
  }
  for_tiles<2>(c.cols, strip, done);
}

/// Rows that a substitution keeps in registers. Fewer than four would wait on their own sums.
template <class S>
inline constexpr int kBand = std::clamp(Packed<S>::kWidth, 4, 8 / kParts<S>);

/// Substitutes down a column of vectors, where `finish(k, x)` deals with the diagonal. It reads a
/// column of `a` only after it has stored that row of `x`.
template <int Height, class S, class Finish>
void substitute_tile(Grid<S> a, bool conjugate, Line<Packed<S>> x, Finish finish) {
  using V = Packed<S>;
  V own[Height];
  LADNN_UNROLL
  for (int k = 0; k < Height; ++k) own[k] = x[k];
  LADNN_UNROLL
  for (int k = 0; k < Height; ++k) {
    x[k] = own[k] = finish(k, own[k]);
    LADNN_UNROLL
    for (int i = k + 1; i < Height; ++i) own[i] = fnma(own[k], V(a(i, k)), own[i], conjugate);
  }
}

/// As `lanes::substitute_forward`.
template <class S>
LADNN_STEP void substitute(const Grid<S>& a, Triangle triangle, const Grid<Packed<S>>& x,
                           bool conjugate = false) {
  using V = Packed<S>;
  if (triangle == Triangle::Absent) return;
  for_tiles<kBand<S>>(x.rows, [&]<int Height>(int first, Tile<Height>) {
    const Grid<V> band = x.from(first, 0).leading(Height, x.cols);
    subtract_product(band, a.from(first, 0), x.leading(first, x.cols), conjugate);
    const Grid<S> corner = a.from(first, first);
    const bool divides = triangle == Triangle::Stored;
    lanes::Divisor<V> diagonal[Height];
    for (int k = 0; divides && k < Height; ++k)
      diagonal[k] = lanes::Divisor<V>(conj_if(conjugate, V(corner(k, k))));
    for (int j = 0; j < band.cols; ++j) {
      substitute_tile<Height>(corner, conjugate, band.column(j),
                              [&](int k, V y) { return divides ? diagonal[k].divide(y) : y; });
    }
  });
}

}  // namespace ladnn::cpu::LADNN_ISA
