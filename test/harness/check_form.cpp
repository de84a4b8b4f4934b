#include <algorithm>

#include "harness/verdict.h"

namespace ladnn::test {
namespace {

bool is_positive(const Scalar& z) { return z.imag() == 0 && z.real() > 0; }

// Rounding may put a component on either side of the threshold.
bool follows_sign_rule(const Matrix& column, Real slack) {
  const Real threshold = 0.999L * column.max_abs();
  for (const Scalar& z : column.values()) {
    if (modulus(z) >= threshold * (1 - slack) && is_positive(z)) return true;
    if (modulus(z) >= threshold * (1 + slack)) return false;
  }
  return false;
}

std::string check_spectrum(const Item& item, const Matrix& ascending, const Matrix& vectors) {
  if (!std::ranges::is_sorted(ascending.values(), {}, [](const Scalar& z) { return z.real(); })) {
    return "the values are out of order";
  }
  for (int64_t j = 0; j < std::min(ascending.cols(), vectors.cols()); ++j) {
    if (!follows_sign_rule(vectors.column(j), kLargestErrorRatio * item.limits.epsilon)) {
      return text("the leading component of vector ", j, " is not real and positive");
    }
  }
  return {};
}

std::string check_singular_values(const Item& item, Matrix values, const Matrix& u) {
  for (Scalar& s : values.values()) {
    if (std::signbit(s.real())) return "a singular value is negative";
    s = -s;
  }
  return check_spectrum(item, values, u);
}

std::string check_hermitian(const Matrix& a) {
  return a == a.adjoint() ? "" : "the result is not exactly Hermitian";
}

std::string check_cholesky(const Matrix& factor, bool upper) {
  if (factor != factor.triangle(upper)) return "the other triangle is not zero";
  for (int64_t i = 0; i < factor.rows(); ++i) {
    if (!is_positive(factor(i, i))) return text("the diagonal holds ", factor(i, i));
  }
  return {};
}

std::string check_real_diagonal(const Matrix& r) {
  for (int64_t i = 0; i < r.min_side(); ++i) {
    if (r(i, i).imag() != 0) return text("the diagonal of R holds ", r(i, i));
  }
  return {};
}

std::string check_pivoting(const Matrix& lu, PivotSize size) {
  for (int64_t k = 0; k < lu.min_side(); ++k) {
    if (size(lu(k, k)) > 0 && runner_up(lu, k, size) > (1 + kPivotTie) * size(lu(k, k))) {
      return text("pivot ", k + 1, " is not the largest in its column");
    }
  }
  return {};
}

}  // namespace

Real runner_up(const Matrix& lu, int64_t step, PivotSize size) {
  Real largest = 0;
  for (int64_t i = step + 1; i < lu.rows(); ++i) {
    largest = std::max(largest, size(times(lu(i, step), lu(step, step))));
  }
  return largest;
}

std::string check_form(const Item& item, PivotSize size) {
  const Operation& operation = item.operation;
  const std::vector<Matrix>& out = item.out;
  if (operation.is<SVD>()) return check_singular_values(item, out[1], out[0]);
  if (operation.is<Eigh, GeneralizedEigh>()) return check_spectrum(item, out[0], out[1]);
  if (operation.is<LeastSquares>()) return check_singular_values(item, out[2], {});
  if (operation.is<HermitianFunction>()) return check_hermitian(out[0]);
  if (operation.is<Polar>()) {
    const bool shifted = operation.param<Polar>().nearest_rotation && is_complex(item.dtype);
    return shifted ? "" : check_hermitian(out[1]);
  }
  if (operation.is<Cholesky>()) return check_cholesky(out[0], operation.param<Cholesky>().upper);
  if (operation.is<LU>()) return check_pivoting(out[0], size);
  if (operation.is<Householder>()) return check_real_diagonal(out[0]);
  if (!operation.is<QR>()) return {};
  return out[1] == out[1].triangle(true) ? check_real_diagonal(out[1]) : "r is not triangular";
}

}  // namespace ladnn::test
