#include "naive/backend.h"

#include "ladnn/ladnn.h"
#include "naive/algorithms.h"

namespace ladnn::naive {

NaiveBackend::NaiveBackend() {
  add<SVD>(svd_algorithms());
  add<Eigh>(eigh_algorithms());
  add<Det>(det_algorithms());
  add<SlogDet>(slogdet_algorithms());
  add<Cholesky>(cholesky_algorithms());
  add<LU>(lu_algorithms());
  add<LUSolve>(lu_solve_algorithms());
  add<Solve>(solve_algorithms());
  add<MatrixInverse>(matrix_inverse_algorithms());
  add<TriangularSolve>(triangular_solve_algorithms());
  add<CholeskySolve>(cholesky_solve_algorithms());
  add<QR>(qr_algorithms());
  add<Householder>(householder_algorithms());
  add<HouseholderProduct>(householder_product_algorithms());
  add<HouseholderApply>(householder_apply_algorithms());
  add<MatrixAdd>(matrix_add_algorithms());
  add<HermitianFunction>(hermitian_function_algorithms());
  add<GeneralizedEigh>(generalized_eigh_algorithms());
  add<Polar>(polar_algorithms());
  add<LeastSquares>(least_squares_algorithms());
  add<PseudoInverse>(pseudo_inverse_algorithms());
}

}  // namespace ladnn::naive
