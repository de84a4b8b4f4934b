// One matrix in extended precision, whose range holds any product of a few doubles.
#pragma once

#include <complex>
#include <vector>

#include "ladnn/operator.h"

namespace ladnn::test {

using Real = long double;
using Scalar = std::complex<Real>;

/// What an element type can hold.
struct Limits {
  Real epsilon, tiny, huge;
};
Limits limits_of(DType dtype);

/// Row-major. A vector is one row and a scalar is 1 x 1.
class Matrix {
 public:
  Matrix() = default;
  Matrix(int64_t rows, int64_t cols, Scalar value = 0);
  Matrix(std::initializer_list<std::initializer_list<Scalar>> rows);
  static Matrix identity(int64_t rows, int64_t cols);
  static Matrix diagonal(const std::vector<Scalar>& values);

  int64_t rows() const { return rows_; }
  int64_t cols() const { return cols_; }
  int64_t min_side() const { return std::min(rows_, cols_); }
  int64_t max_side() const { return std::max(rows_, cols_); }
  Scalar& operator()(int64_t row, int64_t col) { return values_[row * cols_ + col]; }
  const Scalar& operator()(int64_t row, int64_t col) const { return values_[row * cols_ + col]; }
  std::span<Scalar> values() { return values_; }
  std::span<const Scalar> values() const { return values_; }
  bool operator==(const Matrix& other) const = default;

  Matrix apply(Op op) const;
  Matrix adjoint() const { return apply(Op::Adjoint); }
  Matrix leading(int64_t rows, int64_t cols) const;
  Matrix column(int64_t col) const;
  /// The upper or lower triangle with the diagonal; the rest is zero.
  Matrix triangle(bool upper) const;
  Matrix with_unit_diagonal() const;
  void swap_rows(int64_t a, int64_t b);

  bool is_real() const;
  bool is_finite() const;
  /// The 1-norm. NaN if any entry is.
  Real norm() const;
  Real max_abs() const;

 private:
  int64_t rows_ = 0, cols_ = 0;
  std::vector<Scalar> values_;
};

Matrix operator+(Matrix a, const Matrix& b);
Matrix operator-(Matrix a, const Matrix& b);
Matrix operator*(Scalar factor, Matrix a);
Matrix operator*(const Matrix& a, const Matrix& b);

// The standard modulus and product guard against overflow, which is slow and needless here.
inline Real modulus(const Scalar& z) {
  return z.imag() == 0 ? std::fabs(z.real()) : std::sqrt(z.real() * z.real() + z.imag() * z.imag());
}
inline Scalar times(const Scalar& a, const Scalar& b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}
/// The size by which LAPACK picks pivots.
inline Real pivot_size(const Scalar& z) { return std::fabs(z.real()) + std::fabs(z.imag()); }
inline bool is_finite(const Scalar& z) { return std::isfinite(pivot_size(z)); }

}  // namespace ladnn::test
