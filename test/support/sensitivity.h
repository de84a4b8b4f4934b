// What the contract leaves to rounding, for the operators whose answer or failure depends on where
// a spectrum lies.
#pragma once

#include "support/double_precision.h"
#include "support/item.h"

namespace ladnn::test {

/// A `HermitianFunction` whose eigenvalues may each be off by `slack`.
class FunctionModel {
 public:
  explicit FunctionModel(const Item& item);

  /// Of an eigenvalue that is raised to the floor, and to zero if the domain ends there.
  Real image(Real w) const;
  /// How far `slack` can move the result. Infinite within reach of a pole.
  Real swing() const;
  bool may_leave_domain() const;
  bool must_leave_domain() const;
  bool may_overflow() const;

  Eigensystem system;
  Real slack;

 private:
  Real floored(Real w) const { return std::max<Real>(w, param_.floor.value_or(-HUGE_VAL)); }
  bool reaches_pole(Real w) const;
  Real own_swing(Real w) const;

  HermitianFunctionParam param_;
  Real huge_, noise_;
  bool takes_negatives_, has_pole_;
};

/// The inputs of `GeneralizedEigh` with b's diagonal scaled to 1, which changes neither the values
/// nor the errors of a Cholesky factorisation.
struct Pencil {
  explicit Pencil(const Item& item);

  Matrix a, b;
  /// The vectors of this pair are those of the inputs with their rows multiplied by these.
  Matrix scales;
  /// Whether b stays positive definite under all the error that is allowed.
  bool is_definite = false;
  /// |b^-1| in the 2-norm, if it does.
  Real inverse_norm = 0;
};

/// The ranks that `LeastSquares` or `PseudoInverse` may report for these singular values.
struct RankRange {
  RankRange(const Item& item, const Matrix& s);

  Real cutoff;
  int64_t least = 0, most = 0;
};

}  // namespace ladnn::test
