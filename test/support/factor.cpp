#include "support/factor.h"

#include "support/double_precision.h"

namespace ladnn::test {
namespace {

// Row `target` -= factor * row `source`, in columns [first, end).
void subtract_row(Matrix& a, int64_t target, Scalar factor, int64_t source, int64_t first,
                  int64_t end) {
  if (pivot_size(factor) == 0) return;
  for (int64_t j = first; j < end; ++j) a(target, j) -= times(factor, a(source, j));
}

// Applies I - tau * v * v^H to c's columns from `first`; v is 1 at `k`, then column k of `packed`.
void reflect(const Matrix& packed, int64_t k, Scalar tau, Matrix& c, int64_t first) {
  for (int64_t j = first; j < c.cols(); ++j) {
    Scalar dot = c(k, j);
    for (int64_t i = k + 1; i < c.rows(); ++i) dot += times(std::conj(packed(i, k)), c(i, j));
    dot = times(dot, tau);
    c(k, j) -= dot;
    for (int64_t i = k + 1; i < c.rows(); ++i) c(i, j) -= times(dot, packed(i, k));
  }
}

}  // namespace

Matrix PackedLU::lower() const {
  return lu.leading(lu.rows(), lu.min_side()).triangle(false).with_unit_diagonal();
}

Matrix PackedLU::upper() const { return lu.leading(lu.min_side(), lu.cols()).triangle(true); }

Matrix PackedLU::product() const {
  Matrix a = lower() * upper();
  for (int64_t k = lu.min_side() - 1; k >= 0; --k) {
    a.swap_rows(k, static_cast<int64_t>(pivots(0, k).real()) - 1);
  }
  return a;
}

Real PackedLU::growth(const Matrix& a) const {
  return a.max_abs() > 0 ? std::max<Real>(upper().max_abs() / a.max_abs(), 1) : 1;
}

PackedLU factor_lu(Matrix a) {
  constexpr int64_t kLargestExtendedSide = 400;
  if (a.min_side() > kLargestExtendedSide) {
    Matrix pivots = factor_lu_in_double(a);
    return {std::move(a), std::move(pivots)};
  }
  Matrix pivots(1, a.min_side());
  for (int64_t k = 0; k < a.min_side(); ++k) {
    int64_t best = k;
    for (int64_t i = k; i < a.rows(); ++i) {
      if (pivot_size(a(i, k)) > pivot_size(a(best, k))) best = i;
    }
    pivots(0, k) = static_cast<Real>(best + 1);
    a.swap_rows(k, best);
    if (pivot_size(a(k, k)) == 0) continue;
    int64_t end = a.cols();
    while (pivot_size(a(k, end - 1)) == 0) --end;
    const Scalar inverse = Real{1} / a(k, k);
    for (int64_t i = k + 1; i < a.rows(); ++i) {
      a(i, k) = times(a(i, k), inverse);
      subtract_row(a, i, a(i, k), k, k + 1, end);
    }
  }
  return {std::move(a), std::move(pivots)};
}

Matrix PackedQR::apply(Op op, Matrix c) const {
  if (op == Op::Transpose) {
    const auto conjugate = [](const Matrix& m) { return m.adjoint().apply(Op::Transpose); };
    return conjugate(apply(Op::Adjoint, conjugate(c)));
  }
  const int64_t count = tau.cols();
  // In double precision this is LAPACK's own routine, so it is kept for when time demands it.
  constexpr int64_t kMostExtendedProducts = int64_t{1} << 24;
  if (count * c.rows() * c.cols() > kMostExtendedProducts) {
    return apply_reflectors_in_double(reflectors, tau, op, c);
  }
  for (int64_t step = 0; step < count; ++step) {
    const int64_t k = op == Op::None ? count - 1 - step : step;
    reflect(reflectors, k, op == Op::None ? tau(0, k) : std::conj(tau(0, k)), c, 0);
  }
  return c;
}

PackedQR factor_qr(Matrix a) {
  Matrix tau(1, a.min_side());
  for (int64_t k = 0; k < a.min_side(); ++k) {
    const Scalar alpha = a(k, k);
    Real rest = alpha.imag() * alpha.imag();
    for (int64_t i = k + 1; i < a.rows(); ++i) rest += std::norm(a(i, k));
    if (rest == 0) continue;
    const Real beta = -std::copysign(std::sqrt(alpha.real() * alpha.real() + rest), alpha.real());
    tau(0, k) = (beta - alpha) / beta;
    const Scalar inverse = Real{1} / (alpha - beta);
    for (int64_t i = k + 1; i < a.rows(); ++i) a(i, k) = times(a(i, k), inverse);
    a(k, k) = beta;
    reflect(a, k, std::conj(tau(0, k)), a, k + 1);
  }
  return {std::move(a), std::move(tau)};
}

int64_t first_nonpositive_minor(Matrix a) {
  int64_t k = 0;
  for (; k < a.rows() && a(k, k).real() > 0; ++k) {
    for (int64_t i = k + 1; i < a.rows(); ++i) {
      subtract_row(a, i, std::conj(a(k, i)) / a(k, k).real(), k, i, a.cols());
    }
  }
  return k + 1;
}

ScaledRows::ScaledRows(Matrix a) : matrix(std::move(a)) {
  for (int64_t i = 0; i < matrix.rows(); ++i) {
    const std::span row = matrix.values().subspan(i * matrix.cols(), matrix.cols());
    Real largest = 0;
    for (const Scalar& z : row) largest = std::max(largest, modulus(z));
    has_zero_row |= largest == 0;
    const int own = largest > 0 ? std::ilogb(largest) : 0;
    const Real scale = std::ldexp(Real{1}, -own);
    for (Scalar& z : row) z *= scale;
    exponent += own;
  }
}

}  // namespace ladnn::test
