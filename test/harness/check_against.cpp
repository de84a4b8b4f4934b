// Two right answers differ by at most twice the tolerance times the problem's condition number.
#include "harness/verdict.h"
#include "support/double_precision.h"
#include "support/factor.h"
#include "support/spectral_ratio.h"

namespace ladnn::test {
namespace {

// Past this relative size a first-order bound says nothing.
constexpr Real kLoosestBound = 0.1L;

Real condition(const Matrix& a) {
  if (a.min_side() == 0) return 1;
  const Matrix s = singular_values(a);
  return s.values().front().real() / s.values().back().real();
}

// The 2-norm distance between two unit vectors when their phases agree best.
Real distance_up_to_phase(const Matrix& a, const Matrix& b) {
  const Scalar overlap = (b.adjoint() * a)(0, 0);
  const Matrix difference = a - std::polar<Real>(1, std::arg(overlap)) * b;
  return std::sqrt((difference.adjoint() * difference)(0, 0).real());
}

// A reflector's sign follows that of its first entry, and there is none if the rest is zero.
bool reflector_signs_are_determined(const Matrix& a, Real margin) {
  if (a == a.triangle(true) && a.is_real()) return true;
  const Matrix tau = factor_qr(a).tau;
  for (int64_t k = 0; k < tau.cols(); ++k) {
    const Scalar t = tau(0, k);  // 1 + |re alpha| / norm in its real part
    const bool nothing_to_reflect = k == a.rows() - 1 && a.is_real();
    if (!nothing_to_reflect && (t.real() < 1 + margin || t.real() > 2 - margin * margin)) {
      return false;
    }
  }
  return true;
}

class Comparison {
 public:
  Comparison(const Item& item, const Item& reference, PivotSize size)
      : item_(item),
        got_(item.out),
        wanted_(reference.out),
        tolerance_(2 * tolerance(item)),
        size_(size) {}

  std::string run() && {
    const Operation& operation = item_.operation;
    if (operation.is<SVD>()) {
      spectrum(1, got_[0], wanted_[0]);
      spectrum(1, got_[2].adjoint(), wanted_[2].adjoint());
    } else if (operation.is<Eigh>()) {
      spectrum(0, got_[1], wanted_[1]);
    } else if (operation.is<Det, SlogDet>()) {
      determinant();
    } else if (operation.is<LU>()) {
      lu();
    } else if (operation.is<QR, Householder>()) {
      qr();
    } else if (operation.is<HouseholderProduct, HouseholderApply, MatrixAdd>()) {
      near("the result", got_[0], wanted_[0], 1);
    } else {
      near("the result", got_[0], wanted_[0], condition(item_.matrix()));
    }
    return std::move(fault_);
  }

 private:
  void at_most(const std::string& what, Real difference, Real bound) {
    if (difference <= bound || !fault_.empty()) return;
    fault_ = text(what, " differs from the reference's by ", difference, ", more than ", bound);
  }

  void near(const char* what, const Matrix& got, const Matrix& wanted, Real condition) {
    const Real relative = tolerance_ * condition;
    if (!(relative < kLoosestBound) || !wanted.is_finite()) return;
    at_most(what, (got - wanted).norm(), relative * std::max(wanted.norm(), item_.limits.tiny));
  }

  void spectrum(size_t output, const Matrix& vectors, const Matrix& wanted_vectors) {
    const Matrix& values = wanted_[output];
    const Real error = tolerance_ * std::max(item_.matrix().norm(), item_.limits.tiny);
    at_most("a value", (got_[output] - values).max_abs(), error);
    const bool square = item_.in[0].rows() == item_.in[0].cols();
    for (int64_t j = 0; j < std::min(values.cols(), vectors.cols()); ++j) {
      Real gap = square ? values.max_abs() : values(0, j).real();
      for (int64_t i = 0; i < values.cols(); ++i) {
        if (i != j) gap = std::min(gap, modulus(values(0, i) - values(0, j)));
      }
      if (!(error / gap < kLoosestBound)) continue;
      at_most("vector " + std::to_string(j),
              distance_up_to_phase(vectors.column(j), wanted_vectors.column(j)), error / gap);
    }
  }

  void determinant() {
    const Real kappa = condition(ScaledRows(item_.in[0]).matrix);
    if (got_[0].is_finite()) near("the determinant or its sign", got_[0], wanted_[0], kappa);
    if (item_.operation.is<SlogDet>() && tolerance_ * kappa < kLoosestBound) {
      at_most("logabsdet", (got_[1] - wanted_[1]).norm(), tolerance_ * (kappa + wanted_[1].norm()));
    }
  }

  void lu() {
    const PackedLU got{got_[0], got_[1]}, wanted{wanted_[0], wanted_[1]};
    const auto condition_of_first = [&](int64_t k) {
      return condition(wanted.lower().leading(k, k)) * condition(wanted.upper().leading(k, k));
    };
    const int64_t steps = got.pivots.cols();
    for (int64_t k = 0; k < steps; ++k) {
      if (got.pivots(0, k) == wanted.pivots(0, k)) continue;
      const Real lead = (1 - kPivotTie) * size_(wanted.lu(k, k)) - runner_up(wanted.lu, k, size_);
      if (lead > tolerance_ * condition_of_first(k) * item_.in[0].max_abs()) {
        at_most(text("pivot ", k + 1), modulus(got.pivots(0, k) - wanted.pivots(0, k)), 0);
      }
      return;
    }
    const Real kappa = condition_of_first(steps);
    near("L", got.lower(), wanted.lower(), kappa);
    near("U", got.upper(), wanted.upper(), kappa);
  }

  void qr() {
    const Matrix a = item_.in[0].leading(item_.in[0].rows(), item_.in[0].min_side());
    const Real kappa = condition(a);
    if (!reflector_signs_are_determined(a, tolerance_ * kappa)) return;
    if (item_.operation.is<Householder>()) {
      const auto below = [](const Matrix& packed) { return packed - packed.triangle(true); };
      near("R", got_[0].triangle(true), wanted_[0].triangle(true), kappa);
      near("a reflector", below(got_[0]).with_unit_diagonal(),
           below(wanted_[0]).with_unit_diagonal(), kappa);
      near("tau", got_[1], wanted_[1], kappa);
    } else {
      const int64_t rows = got_[0].rows(), cols = std::min(got_[0].cols(), a.cols());
      near("q", got_[0].leading(rows, cols), wanted_[0].leading(rows, cols), kappa);
      near("r", got_[1], wanted_[1], kappa);
    }
  }

  const Item& item_;
  const std::vector<Matrix>&got_, &wanted_;
  Real tolerance_;
  PivotSize size_;
  std::string fault_;
};

}  // namespace

std::string check_against(const Item& item, const Item& reference, PivotSize size) {
  // `check_info` has shown that where only one of them fails, rounding can decide that.
  if (!has_result(item) || !has_result(reference) || item.out == reference.out) return {};
  // These error ratios already measure the distance from the answer, as far as it is determined.
  if (is_spectral(item.operation) && (item.operation.subset() || !item.operation.is<SVD, Eigh>())) {
    return {};
  }
  return Comparison(item, reference, size).run();
}

}  // namespace ladnn::test
