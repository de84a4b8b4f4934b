// One column-major matrix in the workspace, and its way there and back.
#pragma once

#include <algorithm>
#include <climits>
#include <complex>
#include <span>

#include "common/matrices.h"
#include "common/workspace_bundle.h"

namespace ladnn::naive {

template <class T>
using Real = decltype(std::real(T{}));
template <class T>
inline constexpr bool kIsComplex = !std::is_same_v<T, Real<T>>;
/// Its range holds any product or quotient of two elements.
using Wide = std::complex<long double>;

template <class T>
T narrow(Wide z) {
  if constexpr (kIsComplex<T>) {
    return T(z);
  } else {
    return static_cast<T>(z.real());
  }
}
template <class T>
T conjugate(T z) {
  if constexpr (kIsComplex<T>) {
    return std::conj(z);
  } else {
    return z;
  }
}
template <class T>
bool is_finite(T z) {
  return std::isfinite(std::real(z)) && std::isfinite(std::imag(z));
}
/// Within a factor of sqrt(2) of the modulus, and never overflows.
template <class T>
Real<T> larger_part(T z) {
  return std::max(std::abs(std::real(z)), std::abs(std::imag(z)));
}
template <class T>
T times_power_of_two(T z, int exponent) {
  if constexpr (kIsComplex<T>) {
    return {std::ldexp(z.real(), exponent), std::ldexp(z.imag(), exponent)};
  } else {
    return std::ldexp(z, exponent);
  }
}
/// The exponent of a finite number; 0 for zero.
template <class R>
int exponent_of(R size) {
  return size == 0 ? 0 : std::ilogb(size);
}

template <class T>
T element(const Matrices<const T>& source, const T* matrix, int64_t row, int64_t col) {
  const T value = matrix[source.offset(row, col)];
  return source.conjugate ? conjugate(value) : value;
}

/// Which entries are read or written. The others are zero.
enum class Part { All, Upper, Lower, StrictlyLower, StrictlyUpper, HermitianLower };

constexpr bool includes(Part part, int row, int col) {
  if (part == Part::All) return true;
  if (row == col) return part != Part::StrictlyLower && part != Part::StrictlyUpper;
  return (row < col) == (part == Part::Upper || part == Part::StrictlyUpper);
}

template <class T>
class Dense {
 public:
  /// Some of OpenBLAS's routines read up to a row or a column past the end of any of their arrays.
  /// So `spare` is the longer side of the problem's matrix.
  Dense(WorkspaceBundle& bundle, int64_t rows, int64_t cols, int64_t spare = 0) {
    if (rows > INT_MAX || cols > INT_MAX || rows * cols > INT_MAX) {
      bundle.refuse("one of its arrays has more elements than LAPACK's 32-bit integers can count");
      return;
    }
    rows_ = static_cast<int>(rows);
    cols_ = static_cast<int>(cols);
    data_ = bundle.take<T>(rows * cols + spare);
  }

  T* data() const { return data_; }
  int rows() const { return rows_; }
  int cols() const { return cols_; }
  int size() const { return rows_ * cols_; }
  int stride() const { return std::max(rows_, 1); }
  T& operator()(int row, int col) const { return data_[row + col * rows_]; }
  T& operator[](int i) const { return data_[i]; }
  std::span<T> values() const { return {data_, static_cast<size_t>(size())}; }
  /// The same memory, seen as only its first columns.
  Dense first_columns(int cols) const {
    Dense view = *this;
    view.cols_ = cols;
    return view;
  }

  bool is_finite() const { return std::ranges::all_of(values(), naive::is_finite<T>); }

  /// Copies the top left of matrix `index`, and says whether all that it read is finite.
  bool load(const Matrices<const T>& source, int64_t index, Part part = Part::All) const {
    const T* matrix = source.at(index);
    for (int j = 0; j < cols_; ++j) {
      for (int i = 0; i < rows_; ++i) {
        const T value = includes(part, i, j) ? element(source, matrix, i, j) : T{};
        (*this)(i, j) = part == Part::HermitianLower && i == j ? T(std::real(value)) : value;
      }
    }
    return is_finite();
  }

  /// Fills matrix `index` of `target` from the top left of this one.
  void store(const Matrices<T>& target, int64_t index, Part part = Part::All) const {
    T* matrix = target.at(index);
    for (int i = 0; i < target.rows; ++i) {
      for (int j = 0; j < target.cols; ++j) {
        const T value = includes(part, i, j) ? (*this)(i, j) : T{};
        matrix[target.offset(i, j)] = target.conjugate ? conjugate(value) : value;
      }
    }
  }

  /// Stores a result that may have overflowed, and returns its `info`.
  int32_t store_result(const Matrices<T>& target, int64_t index) const {
    store(target, index);
    return is_finite() ? kInfoSuccess : kInfoOverflow;
  }

  void scale(int exponent, Part part = Part::All) const {
    for (int j = 0; j < cols_; ++j) {
      for (int i = 0; i < rows_; ++i) {
        if (includes(part, i, j)) (*this)(i, j) = times_power_of_two((*this)(i, j), exponent);
      }
    }
  }

  /// Scales the largest entry to about 1, and returns the exponent that undoes it.
  int normalise() const {
    Real<T> largest = 0;
    for (const T& z : values()) largest = std::max(largest, larger_part(z));
    scale(-exponent_of(largest));
    return exponent_of(largest);
  }

 private:
  T* data_ = nullptr;
  int rows_ = 0, cols_ = 0;
};

}  // namespace ladnn::naive
