// One column-major matrix in the workspace, and its way there and back.
#pragma once

#include <algorithm>
#include <climits>
#include <complex>
#include <span>

#include "common/matrices.h"
#include "common/workspace_bundle.h"
#include "naive/passes.h"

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
enum class Part { All, Upper, Lower, StrictlyLower, StrictlyUpper };

constexpr Part transposed(Part part) {
  constexpr Part kOther[] = {Part::All, Part::Lower, Part::Upper, Part::StrictlyUpper,
                             Part::StrictlyLower};
  return kOther[static_cast<int>(part)];
}

/// The rows of column `col` that lie in `part`: the first, and the one after the last.
constexpr std::pair<int, int> rows_in(Part part, int col, int rows) {
  if (part == Part::All) return {0, rows};
  const bool upper = part == Part::Upper || part == Part::StrictlyUpper;
  const int edge = std::min(rows, col + (part == Part::Upper || part == Part::StrictlyLower));
  return upper ? std::pair(0, edge) : std::pair(edge, rows);
}

/// The real and imaginary parts of some numbers, over which loops vectorise.
template <class T>
std::span<Real<T>> parts_of(std::span<T> values) {
  return {reinterpret_cast<Real<T>*>(values.data()), values.size_bytes() / sizeof(Real<T>)};
}

template <class T>
void scale_by_power_of_two(std::span<T> values, int exponent) {
  const std::span parts = parts_of(values);
  const Real<T> factor = std::ldexp(Real<T>(1), exponent);
  if (!std::isnormal(factor)) {
    for (Real<T>& x : parts) x = std::ldexp(x, exponent);
  } else if (exponent != 0) {
#pragma omp simd
    for (size_t i = 0; i < parts.size(); ++i) parts[i] *= factor;
  }
}

template <class T>
void conjugate_all(std::span<T> values) {
  for (T& z : values) z = conjugate(z);
}

/// For a column-major matrix without gaps.
template <class T>
void clear_outside(Part part, T* matrix, int rows, int cols) {
  for (int j = 0; part != Part::All && j < cols; ++j, matrix += rows) {
    const auto [first, end] = rows_in(part, j, rows);
    std::fill(matrix, matrix + first, T{});
    std::fill(matrix + end, matrix + rows, T{});
  }
}

/// Copies `part`, and with it some of the entries beside the diagonal.
template <class T>
void copy_part(Part part, Strided<const T> from, Strided<T> to, int rows, int cols) {
  const int width = part == Part::All ? cols : 16;
  for (int left = 0; left < cols; left += width) {
    const int count = std::min(width, cols - left);
    const int top = std::min(rows_in(part, left, rows).first, left);
    const int end = rows_in(part, left + count - 1, rows).second;
    copy_matrix(from.from(top, left), to.from(top, left), end - top, count);
  }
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
  /// The same memory, seen as only some of its columns.
  Dense columns(int first, int count) const {
    Dense view = *this;
    if (data_) view.data_ += first * rows_;
    view.cols_ = count;
    return view;
  }
  Dense first_columns(int count) const { return columns(0, count); }

  std::span<T> column(int col) const { return values().subspan(col * rows_, rows_); }

  bool is_finite() const { return all_finite(parts_of(values())); }

  /// Copies the top left of matrix `index`, and says whether all of `part` is finite.
  bool load(const Matrices<const T>& source, int64_t index, Part part = Part::All) const {
    copy_part<T>(part, {source.at(index), source.row_stride, source.col_stride}, {data_, 1, rows_},
                 rows_, cols_);
    if (source.conjugate) conjugate_all(values());
    clear_outside(part, data_, rows_, cols_);
    return is_finite();
  }

  /// The same for a triangle of a Hermitian matrix, whose diagonal is taken as real.
  bool load_hermitian(const Matrices<const T>& source, int64_t index, Part part) const {
    const bool finite = load(source, index, part);
    for (int i = 0; i < cols_; ++i) (*this)(i, i) = std::real((*this)(i, i));
    return finite || is_finite();
  }

  void set_identity() const {
    std::ranges::fill(values(), T{});
    for (int i = 0; i < std::min(rows_, cols_); ++i) (*this)(i, i) = 1;
  }

  /// Copies the top rows from a matrix of as many columns, and clears any rows that it lacks.
  template <class U>
  void assign(const Dense<U>& source) const {
    const int shared = std::min(rows_, source.rows());
    for (int j = 0; j < cols_; ++j) {
      std::fill(std::copy_n(&source(0, j), shared, column(j).begin()), column(j).end(), T{});
    }
  }

  /// Fills matrix `index` of `target`, which has no gaps, from `part` of the top left of this one.
  void store(const Matrices<T>& target, int64_t index, Part part = Part::All) const {
    T* matrix = target.at(index);
    const auto rows = static_cast<int>(target.rows), cols = static_cast<int>(target.cols);
    copy_part<T>(part, {data_, 1, rows_}, {matrix, target.row_stride, target.col_stride}, rows,
                 cols);
    if (target.col_stride == 1) {
      clear_outside(transposed(part), matrix, cols, rows);
    } else {
      clear_outside(part, matrix, rows, cols);
    }
    if (target.conjugate) conjugate_all(std::span(matrix, target.rows * target.cols));
  }

  /// Stores a result that may have overflowed, and returns its `info`.
  int32_t store_result(const Matrices<T>& target, int64_t index) const {
    store(target, index);
    return is_finite() ? kInfoSuccess : kInfoOverflow;
  }

  void scale(int exponent, Part part = Part::All) const {
    if (part == Part::All) return scale_by_power_of_two(values(), exponent);
    for (int j = 0; j < cols_; ++j) {
      const auto [first, end] = rows_in(part, j, rows_);
      scale_by_power_of_two(column(j).subspan(first, end - first), exponent);
    }
  }

  /// Scales the largest entry to about 1, and returns the exponent that undoes it.
  int normalise() const {
    const int exponent = exponent_of(largest_size(parts_of(values())));
    scale(-exponent);
    return exponent;
  }

 private:
  T* data_ = nullptr;
  int rows_ = 0, cols_ = 0;
};

}  // namespace ladnn::naive
