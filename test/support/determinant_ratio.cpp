// A change of at most d in the 2-norm moves a determinant by at most prod(s + d) - prod(s), over
// the singular values s. That holds for singular matrices too. All is divided by prod(s + d).
#include "support/determinant_ratio.h"

#include <numbers>

#include "support/double_precision.h"
#include "support/error_ratio.h"
#include "support/factor.h"

namespace ladnn::test {
namespace {

constexpr Real kWrong = std::numeric_limits<Real>::infinity();

// sign * exp(log)
struct Polar {
  Scalar sign = 1;
  Real log = 0;

  void multiply(const Scalar& z) {
    sign *= modulus(z) > 0 ? z / modulus(z) : 0;
    log += std::log(modulus(z));
  }
  Scalar divided_by_exp(Real unit) const { return sign * std::exp(log - unit); }
};

Polar determinant(const PackedLU& factors) {
  Polar det;
  for (int64_t i = 0; i < factors.lu.rows(); ++i) {
    const bool swapped = factors.pivots(0, i).real() != static_cast<Real>(i + 1);
    det.multiply(swapped ? -factors.lu(i, i) : factors.lu(i, i));
  }
  return det;
}

bool is_well_formed(const Polar& det, const Limits& limits) {
  if (det.log == -kWrong) return modulus(det.sign) == 0;
  return std::fabs(modulus(det.sign) - 1) <= kLargestErrorRatio * limits.epsilon;
}

}  // namespace

Real determinant_ratio(const Item& item) {
  const Limits& limits = item.limits;
  const Scalar first = item.out[0](0, 0);
  if (std::isnan(first.real()) || std::isnan(first.imag())) return kWrong;
  const bool logarithmic = item.operation.is<SlogDet>();
  Polar got;
  if (logarithmic) {
    got = {first, item.out[1](0, 0).real()};
    if (!is_well_formed(got, limits)) return kWrong;
  } else {
    got.multiply(first);
  }

  const ScaledRows rows(item.in[0]);
  if (rows.has_zero_row) return got.log == -kWrong ? 0 : kWrong;
  const PackedLU factors = factor_lu(rows.matrix);
  const Real step = kLargestErrorRatio * limits.epsilon;
  const Real change = step * rows.matrix.norm() * factors.growth(rows.matrix);
  Real unit = 0, log_share = 0;
  for (const Matrix values = singular_values(rows.matrix); const Scalar& s : values.values()) {
    unit += std::log(s.real() + change);
    log_share -= std::log1p(change / s.real());
  }
  const Scalar wanted = determinant(factors).divided_by_exp(unit);
  unit += static_cast<Real>(rows.exponent) * std::numbers::ln2_v<Real>;
  Real bound = -std::expm1(log_share);

  if (logarithmic) {
    bound += step * std::fabs(unit);
  } else if (is_finite(first)) {
    bound += std::exp(std::log(limits.tiny * step) - unit);
  } else {
    const bool may_overflow = std::log(modulus(wanted) + bound) + unit >= std::log(limits.huge);
    const bool wrong_sign = std::fabs(wanted.real()) > bound && wanted.real() * first.real() < 0;
    return may_overflow && !wrong_sign ? 0 : kWrong;
  }
  const Real error = modulus(got.divided_by_exp(unit) - wanted);
  return error == 0 || std::isinf(bound) ? 0 : kLargestErrorRatio * error / bound;
}

}  // namespace ladnn::test
