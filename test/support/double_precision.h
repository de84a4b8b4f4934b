// What extended precision is too slow for, by LAPACK in double on copies scaled into its range.
#pragma once

#include "support/matrix.h"

namespace ladnn::test {

/// Sums of more terms than this are taken in double. Their error, a few epsilons, is then far
/// below the bounds, which grow with the size.
inline constexpr int64_t kLargestExtendedSize = 32;

Matrix product_in_double(const Matrix& a, const Matrix& b);
/// op(Q) * c for Op::None or Op::Adjoint, with Q in the packed form of geqrf.
Matrix apply_reflectors_in_double(const Matrix& reflectors, const Matrix& tau, Op op,
                                  const Matrix& c);
/// Overwrites `a` with its packed LU factors, and returns the pivots as one row.
Matrix factor_lu_in_double(Matrix& a);
/// One row, descending, for a finite matrix.
Matrix singular_values(const Matrix& a);
/// One row, ascending, for a finite Hermitian matrix.
Matrix eigenvalues(const Matrix& a);
/// Those of a * v = w * b * v, for a positive definite b.
Matrix eigenvalues(const Matrix& a, const Matrix& b);

struct Eigensystem {
  Matrix values, vectors;
};
Eigensystem eigensystem(const Matrix& a);

struct ThinSvd {
  Matrix u, s, vt;
};
ThinSvd thin_svd(const Matrix& a);

}  // namespace ladnn::test
