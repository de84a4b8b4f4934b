// The passes over a whole matrix that come before and after LAPACK. They only copy and compare.
#pragma once

#include <cstdint>
#include <span>

namespace ladnn::naive {

template <class T>
struct Strided {
  T* data;
  int64_t row_stride, col_stride;

  Strided from(int64_t row, int64_t col) const {
    return {data + row * row_stride + col * col_stride, row_stride, col_stride};
  }
};

template <class T>
void copy_matrix(Strided<const T> from, Strided<T> to, int64_t rows, int64_t cols);
template <class T>
void transpose_in_place(T* square, int64_t side);

bool all_finite(std::span<const float> values);
bool all_finite(std::span<const double> values);
/// The largest absolute value among finite ones.
float largest_size(std::span<const float> values);
double largest_size(std::span<const double> values);

}  // namespace ladnn::naive
