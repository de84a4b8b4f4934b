// Textbook factorisations in extended precision, which make inputs and judge outputs.
#pragma once

#include "support/matrix.h"

namespace ladnn::test {

/// In LAPACK's packed form, with 1-based pivots.
struct PackedLU {
  Matrix lu, pivots;

  Matrix lower() const;
  Matrix upper() const;
  /// P * L * U. The pivots must be in range.
  Matrix product() const;
  /// max|U| / max|A|, and at least 1.
  Real growth(const Matrix& a) const;
};
PackedLU factor_lu(Matrix a);

/// In the packed form and with the signs of LAPACK's geqrf.
struct PackedQR {
  Matrix reflectors, tau;

  /// op(Q) * c
  Matrix apply(Op op, Matrix c) const;
};
PackedQR factor_qr(Matrix a);

/// The order of the first leading minor of a Hermitian matrix that is not positive, or n + 1.
int64_t first_nonpositive_minor(Matrix a);

/// Each row times the power of two that takes its largest entry into [1, 2).
struct ScaledRows {
  explicit ScaledRows(Matrix a);

  Matrix matrix;
  /// The sum of the exponents that were taken out.
  int64_t exponent = 0;
  bool has_zero_row = false;
};

}  // namespace ladnn::test
