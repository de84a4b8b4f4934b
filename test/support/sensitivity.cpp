#include "support/sensitivity.h"

#include <algorithm>

#include "support/error_ratio.h"

namespace ladnn::test {

using Function = HermitianFunction::Function;

FunctionModel::FunctionModel(const Item& item)
    : system(eigensystem(item.matrix())),
      slack(tolerance(item) * item.floored(item.matrix().norm())),
      param_(item.operation.param<HermitianFunction>()),
      huge_(item.limits.huge),
      noise_((item.size() + 16) * item.limits.epsilon * system.values.max_abs()) {
  const bool power = param_.function == Function::Power;
  takes_negatives_ =
      param_.function == Function::Exp || (power && std::fmod(param_.exponent, 1) == 0);
  has_pole_ = param_.function == Function::Log || (power && param_.exponent < 0);
}

Real FunctionModel::image(Real w) const {
  w = takes_negatives_ ? floored(w) : std::max<Real>(floored(w), 0);
  if (param_.function == Function::Sqrt) return std::sqrt(w);
  if (param_.function == Function::Power) return std::pow(w, Real{param_.exponent});
  return param_.function == Function::Log ? std::log(w) : std::exp(w);
}

bool FunctionModel::reaches_pole(Real w) const {
  return has_pole_ && floored(w - slack) <= 0 && (!takes_negatives_ || floored(w + slack) >= 0);
}

Real FunctionModel::own_swing(Real w) const {
  const Real below = image(w - slack), here = image(w), above = image(w + slack);
  if (reaches_pole(w) || !std::isfinite(below + above)) return HUGE_VALL;
  // Where the function has a corner, a cluster of values can scatter to both sides of it, and the
  // error then fills whole columns.
  const Real corner = takes_negatives_ ? floored(-HUGE_VALL) : floored(0);
  const Real spread = std::fabs(w - corner) < slack ? 2 * std::sqrt(system.values.cols()) : 1;
  return spread * std::max(std::fabs(below - here), std::fabs(above - here));
}

// Vectors turn too, at the cost of the divided differences.
Real FunctionModel::swing() const {
  Real largest = 0;
  std::vector<std::pair<Real, Real>> earlier;
  for (const Scalar& value : system.values.values()) {
    const Real w = value.real(), f = image(w);
    largest = std::max(largest, own_swing(w));
    for (const auto& [other_w, other_f] : earlier) {
      if (w - other_w <= slack) break;
      largest = std::max(largest, std::fabs(f - other_f) * slack / (w - other_w));
    }
    earlier.emplace_back(w, f);
  }
  return largest;
}

// A semidefinite matrix must have a square root, so here an eigenvalue is granted less than
// `slack`.
bool FunctionModel::may_leave_domain() const {
  if (!takes_negatives_ && floored(system.values(0, 0).real()) < -noise_ / 4) return true;
  return std::ranges::any_of(system.values.values(),
                             [&](const Scalar& w) { return reaches_pole(w.real()); });
}

bool FunctionModel::must_leave_domain() const {
  const Real least = system.values(0, 0).real(), highest = floored(least + slack);
  if (takes_negatives_) return has_pole_ && highest == 0 && floored(least - slack) == 0;
  return has_pole_ ? highest <= 0 : highest < -noise_;
}

bool FunctionModel::may_overflow() const {
  return param_.function != Function::Log &&
         std::ranges::any_of(system.values.values(), [&](const Scalar& w) {
           return !(std::fabs(image(w.real())) + own_swing(w.real()) < 0.99L * huge_);
         });
}

Pencil::Pencil(const Item& item) : a(item.matrix()), b(mirrored(item.in[1])), scales(1, b.rows()) {
  for (int64_t i = 0; i < b.rows(); ++i) {
    if (b(i, i).real() <= 0) return;
    scales(0, i) = std::sqrt(b(i, i).real());
  }
  for (int64_t i = 0; i < b.rows(); ++i) {
    for (int64_t j = 0; j < b.rows(); ++j) {
      const Real scale = scales(0, i).real() * scales(0, j).real();
      a(i, j) /= scale, b(i, j) /= scale;
    }
  }
  const Real least = eigenvalues(b)(0, 0).real();
  is_definite = least > tolerance(item) * b.norm();
  if (is_definite) inverse_norm = 1 / least;
}

RankRange::RankRange(const Item& item, const Matrix& s) {
  const Operation& operation = item.operation;
  const Real usual = item.size() * limits_of(compute_dtype(item.dtype)).epsilon;
  const auto& rcond = operation.is<LeastSquares>() ? operation.param<LeastSquares>().rcond
                                                   : operation.param<PseudoInverse>().rcond;
  const Real top = s(0, 0).real(), slack = kLargestErrorRatio * usual * item.floored(top);
  cutoff = (rcond ? Real{*rcond} : usual) * top;
  // The usual cut-off lies within the slack, yet it must drop a value that is zero.
  const Real dropped = std::max(cutoff - slack, cutoff >= usual * top ? cutoff / 4 : -slack);
  for (const Scalar& value : s.values()) {
    least += value.real() > cutoff + slack;
    most += value.real() > dropped && cutoff < top;
  }
  if (cutoff < top) least = std::max<int64_t>(least, 1);
}

}  // namespace ladnn::test
