#include "support/matrix.h"

#include <algorithm>
#include <limits>

#include "support/double_precision.h"

namespace ladnn::test {
namespace {

template <class S>
constexpr Limits kLimits{std::numeric_limits<S>::epsilon(), std::numeric_limits<S>::min(),
                         std::numeric_limits<S>::max()};

Real max_or_nan(Real a, Real b) { return a > b || std::isnan(a) ? a : b; }

}  // namespace

Limits limits_of(DType dtype) {
  if (dtype == DType::Float16) return {0x1p-10L, 0x1p-14L, 0x1.ffcp15L};
  if (dtype == DType::BFloat16) return {0x1p-7L, 0x1p-126L, 0x1.fep127L};
  return real_dtype(dtype) == DType::Float64 ? kLimits<double> : kLimits<float>;
}

Matrix::Matrix(int64_t rows, int64_t cols, Scalar value)
    : rows_(rows), cols_(cols), values_(rows * cols, value) {}

Matrix::Matrix(std::initializer_list<std::initializer_list<Scalar>> rows)
    : rows_(std::ssize(rows)), cols_(std::ssize(*rows.begin())) {
  for (const auto& row : rows) values_.insert(values_.end(), row);
}

Matrix Matrix::identity(int64_t rows, int64_t cols) {
  return Matrix(rows, cols).with_unit_diagonal();
}

Matrix Matrix::diagonal(const std::vector<Scalar>& values) {
  Matrix result(std::ssize(values), std::ssize(values));
  for (int64_t i = 0; i < result.rows_; ++i) result(i, i) = values[i];
  return result;
}

Matrix Matrix::apply(Op op) const {
  if (op == Op::None) return *this;
  Matrix result(cols_, rows_);
  for (int64_t i = 0; i < rows_; ++i) {
    for (int64_t j = 0; j < cols_; ++j) {
      result(j, i) = op == Op::Adjoint ? std::conj((*this)(i, j)) : (*this)(i, j);
    }
  }
  return result;
}

Matrix Matrix::leading(int64_t rows, int64_t cols) const {
  Matrix result(rows, cols);
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < cols; ++j) result(i, j) = (*this)(i, j);
  }
  return result;
}

Matrix Matrix::column(int64_t col) const {
  Matrix result(rows_, 1);
  for (int64_t i = 0; i < rows_; ++i) result(i, 0) = (*this)(i, col);
  return result;
}

Matrix Matrix::triangle(bool upper) const {
  Matrix result(rows_, cols_);
  for (int64_t i = 0; i < rows_; ++i) {
    for (int64_t j = 0; j < cols_; ++j) {
      if (upper ? i <= j : i >= j) result(i, j) = (*this)(i, j);
    }
  }
  return result;
}

Matrix Matrix::with_unit_diagonal() const {
  Matrix result = *this;
  for (int64_t i = 0; i < min_side(); ++i) result(i, i) = 1;
  return result;
}

void Matrix::swap_rows(int64_t a, int64_t b) {
  for (int64_t j = 0; j < cols_; ++j) std::swap((*this)(a, j), (*this)(b, j));
}

bool Matrix::is_real() const {
  return std::all_of(values_.begin(), values_.end(), [](const Scalar& z) { return z.imag() == 0; });
}

bool Matrix::is_finite() const {
  return std::all_of(values_.begin(), values_.end(), test::is_finite);
}

Real Matrix::norm() const {
  std::vector<Real> sums(cols_);
  for (int64_t i = 0; i < rows_; ++i) {
    for (int64_t j = 0; j < cols_; ++j) sums[j] += modulus((*this)(i, j));
  }
  Real largest = 0;
  for (const Real sum : sums) largest = max_or_nan(largest, sum);
  return largest;
}

Real Matrix::max_abs() const {
  Real largest = 0;
  for (const Scalar& z : values_) largest = max_or_nan(largest, modulus(z));
  return largest;
}

Matrix operator+(Matrix a, const Matrix& b) {
  for (size_t i = 0; i < a.values().size(); ++i) a.values()[i] += b.values()[i];
  return a;
}

Matrix operator-(Matrix a, const Matrix& b) {
  for (size_t i = 0; i < a.values().size(); ++i) a.values()[i] -= b.values()[i];
  return a;
}

Matrix operator*(Scalar factor, Matrix a) {
  for (Scalar& z : a.values()) z = times(factor, z);
  return a;
}

Matrix operator*(const Matrix& a, const Matrix& b) {
  if (a.cols() > kLargestExtendedSize) return product_in_double(a, b);
  const Matrix columns = b.apply(Op::Transpose);
  const bool real = a.is_real() && b.is_real();
  Matrix result(a.rows(), b.cols());
  for (int64_t i = 0; i < a.rows(); ++i) {
    for (int64_t j = 0; j < b.cols(); ++j) {
      Real re = 0, im = 0;
      if (real) {
        for (int64_t k = 0; k < a.cols(); ++k) re += a(i, k).real() * columns(j, k).real();
      } else {
        for (int64_t k = 0; k < a.cols(); ++k) {
          const Scalar term = times(a(i, k), columns(j, k));
          re += term.real();
          im += term.imag();
        }
      }
      result(i, j) = {re, im};
    }
  }
  return result;
}

}  // namespace ladnn::test
