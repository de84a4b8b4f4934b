// What is done with eigenvectors and singular vectors once LAPACK has found them.
#pragma once

#include "naive/lapack.h"

namespace ladnn::naive {

/// Makes a column's first nearly largest component real and positive, and returns the phase that
/// this took out.
template <class T>
T fix_phase(const Dense<T>& vectors, int col) {
  constexpr auto kNearlyLargest = static_cast<Real<T>>(0.999 * 0.999);
  const Real<T> scale = 1 / largest_size(parts_of(vectors.column(col)));
  const auto square = [&](int i) {
    const T z = vectors(i, col) * scale;
    return std::real(z) * std::real(z) + std::imag(z) * std::imag(z);
  };
  Real<T> largest = 0;
  for (int i = 0; i < vectors.rows(); ++i) largest = std::max(largest, square(i));
  int lead = 0;
  while (square(lead) < kNearlyLargest * largest) ++lead;
  const Real<T> size = std::abs(vectors(lead, col));
  const T phase = vectors(lead, col) / size;
  for (int i = 0; i < vectors.rows(); ++i) vectors(i, col) *= conjugate(phase);
  vectors(lead, col) = size;
  return phase;
}

/// Column j of `result` is that of `vectors` times `weight(j)`.
template <class T, class Weight>
void weigh_columns(const Dense<T>& vectors, Weight weight, const Dense<T>& result) {
  for (int j = 0; j < vectors.cols(); ++j) {
    std::ranges::transform(vectors.column(j), result.column(j).begin(),
                           [factor = weight(j)](T z) { return z * factor; });
  }
}

/// result = vectors * diag(real weights) * vectors^H, and exactly Hermitian.
template <class T, class Weight>
void hermitian_product(const Dense<T>& vectors, Weight weight, const Dense<T>& scratch,
                       const Dense<T>& result) {
  weigh_columns(vectors, weight, scratch);
  lapack::gemm(scratch, false, vectors, true, result);
  for (int j = 0; j < result.cols(); ++j) {
    result(j, j) = std::real(result(j, j));
    for (int i = 0; i < j; ++i) result(i, j) = conjugate(result(j, i));
  }
}

}  // namespace ladnn::naive
