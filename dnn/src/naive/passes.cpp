#include "naive/passes.h"

#include <algorithm>
#include <complex>
#include <cstring>
#include <functional>
#include <utility>

namespace ladnn::naive {
namespace {

// 16 bytes, which every processor handles at once.
template <class T>
using Short [[gnu::vector_size(16)]] = T;

template <class T>
Short<T> short_at(const T* data) {
  Short<T> values;
  std::memcpy(&values, data, sizeof(values));
  return values;
}

// Folds `values` into several results side by side, so that their chains of operations overlap.
template <class R, class Fold>
R fold_all(std::span<const R> values, Fold fold) {
  constexpr size_t kShort = 16 / sizeof(R), kChains = 8;
  Short<R> results[kChains] = {};
  size_t done = 0;
  for (; done + kChains * kShort <= values.size(); done += kChains * kShort) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kChains; ++i) {
      results[i] = fold(results[i], short_at(&values[done + i * kShort]));
    }
  }
#pragma GCC unroll 8
  for (size_t i = 1; i < kChains; ++i) results[0] = fold(results[0], results[i]);
  R result = 0;
  for (size_t i = 0; i < kShort; ++i) result = fold(result, R{results[0][i]});
  for (const R value : values.subspan(done)) result = fold(result, value);
  return result;
}

// A finite sum proves it. Otherwise the sum may only have overflowed.
template <class R>
bool are_finite(std::span<const R> values) {
  return std::isfinite(fold_all(values, std::plus{})) ||
         std::ranges::all_of(values, [](R x) { return std::isfinite(x); });
}

constexpr auto kLargerSize = [](auto top, auto x) {
  x = x > -x ? x : -x;
  return top > x ? top : x;
};

// A square of elements whose lines are 16 bytes long.
template <class T>
struct Square {
  static constexpr int kSide = 16 / sizeof(T);
  using Word = std::conditional_t<sizeof(T) == 4, float, double>;
  Short<Word> lines[kSide];

  Square(const T* from, int64_t stride) {
#pragma GCC unroll 4
    for (int i = 0; i < kSide; ++i) std::memcpy(&lines[i], from + i * stride, 16);
  }
  void store_transposed(T* to, int64_t stride) const {
    Square other = *this;
#pragma GCC unroll 2
    for (int round = 1; round < kSide; round *= 2) other.zip_halves();
#pragma GCC unroll 4
    for (int i = 0; i < kSide; ++i)
      std::memcpy(static_cast<void*>(to + i * stride), &other.lines[i], 16);
  }
  void zip_halves() {
    const Square old = *this;
#pragma GCC unroll 2
    for (int i = 0; i < kSide / 2; ++i) {
      const Short<Word> a = old.lines[i], b = old.lines[i + kSide / 2];
      if constexpr (kSide == 4) {
        lines[2 * i] = Short<Word>{a[0], b[0], a[1], b[1]};
        lines[2 * i + 1] = Short<Word>{a[2], b[2], a[3], b[3]};
      } else {
        lines[2 * i] = Short<Word>{a[0], b[0]};
        lines[2 * i + 1] = Short<Word>{a[1], b[1]};
      }
    }
  }
};

// Calls `visit(i, j)` at each multiple of `step`, in tiles that stay in the cache.
template <class Visit>
void for_each_tiled(int64_t rows, int64_t cols, int step, Visit visit) {
  constexpr int64_t kTile = 16;
  for (int64_t top = 0; top < rows; top += kTile) {
    for (int64_t left = 0; left < cols; left += kTile) {
      for (int64_t j = left; j < std::min(left + kTile, cols); j += step) {
        for (int64_t i = top; i < std::min(top + kTile, rows); i += step) visit(i, j);
      }
    }
  }
}

}  // namespace

template <class T>
void copy_matrix(Strided<const T> from, Strided<T> to, int64_t rows, int64_t cols) {
  if (to.row_stride != 1 || (rows == 1 && to.col_stride == 1)) {
    std::swap(from.row_stride, from.col_stride);
    std::swap(to.row_stride, to.col_stride);
    std::swap(rows, cols);
  }
  if (from.row_stride == 1 && to.row_stride == 1) {
    if (from.col_stride == rows && to.col_stride == rows) rows *= std::exchange(cols, 1);
    for (int64_t j = 0; j < cols; ++j) {
      std::copy_n(from.data + j * from.col_stride, rows, to.data + j * to.col_stride);
    }
    return;
  }
  const bool in_squares = from.col_stride == 1 && to.row_stride == 1;
  const int64_t top = in_squares ? rows - rows % Square<T>::kSide : 0;
  const int64_t left = in_squares ? cols - cols % Square<T>::kSide : 0;
  for_each_tiled(top, left, Square<T>::kSide, [=](int64_t i, int64_t j) {
    Square<T>(from.data + i * from.row_stride + j, from.row_stride)
        .store_transposed(to.data + j * to.col_stride + i, to.col_stride);
  });
  const auto copy = [=](int64_t i, int64_t j) {
    to.data[i * to.row_stride + j * to.col_stride] =
        from.data[i * from.row_stride + j * from.col_stride];
  };
  for_each_tiled(rows - top, cols, 1, [=](int64_t i, int64_t j) { copy(top + i, j); });
  for_each_tiled(top, cols - left, 1, [=](int64_t i, int64_t j) { copy(i, left + j); });
}

template <class T>
void transpose_in_place(T* square, int64_t side) {
  const int64_t whole = side - side % Square<T>::kSide;
  for_each_tiled(whole, whole, Square<T>::kSide, [=](int64_t i, int64_t j) {
    if (j > i) return;
    const Square<T> lower(square + i * side + j, side), upper(square + j * side + i, side);
    lower.store_transposed(square + j * side + i, side);
    upper.store_transposed(square + i * side + j, side);
  });
  for (int64_t i = whole; i < side; ++i) {
    for (int64_t j = 0; j < i; ++j) std::swap(square[i * side + j], square[j * side + i]);
  }
}

bool all_finite(std::span<const float> values) { return are_finite(values); }
bool all_finite(std::span<const double> values) { return are_finite(values); }
float largest_size(std::span<const float> values) { return fold_all(values, kLargerSize); }
double largest_size(std::span<const double> values) { return fold_all(values, kLargerSize); }

#define LADNN_PASSES(T)                                                      \
  template void copy_matrix(Strided<const T>, Strided<T>, int64_t, int64_t); \
  template void transpose_in_place<T>(std::add_pointer_t<T>, int64_t)
LADNN_PASSES(float);
LADNN_PASSES(double);
LADNN_PASSES(std::complex<float>);
LADNN_PASSES(std::complex<double>);

}  // namespace ladnn::naive
