#include "cuda/backend.h"
#include "cuda/composed/algorithms.h"
#include "cuda/own_algorithms.h"
#include "cuda/spectral/algorithms.h"
#include "ladnn/ladnn.h"

namespace ladnn::cuda {

void CudaBackend::add_own_algorithms() {
  add<Cholesky>(small_algorithms<Cholesky>());
  add<CholeskySolve>(small_algorithms<CholeskySolve>());
  add<Det>(small_algorithms<Det>());
  add<Eigh>(small_algorithms<Eigh>());
  add<Householder>(small_algorithms<Householder>());
  add<HouseholderApply>(small_algorithms<HouseholderApply>());
  add<HouseholderProduct>(small_algorithms<HouseholderProduct>());
  add<LU>(small_algorithms<LU>());
  add<LUSolve>(small_algorithms<LUSolve>());
  add<MatrixInverse>(small_algorithms<MatrixInverse>());
  add<QR>(small_algorithms<QR>());
  add<SlogDet>(small_algorithms<SlogDet>());
  add<Solve>(small_algorithms<Solve>());
  add<SVD>(small_algorithms<SVD>());
  add<TriangularSolve>(small_algorithms<TriangularSolve>());
  add<GeneralizedEigh>(small_algorithms<GeneralizedEigh>());
  add<HermitianFunction>(blocked::algorithms<HermitianFunction>());
  add<HermitianFunction>(small_algorithms<HermitianFunction>());
  add<LeastSquares>(small_algorithms<LeastSquares>());
  add<Polar>(small_algorithms<Polar>());
  add<PseudoInverse>(small_algorithms<PseudoInverse>());
  add<MatrixAdd>(matrix_add_algorithms());

  add<Cholesky>(blocked::algorithms<Cholesky>());
  add<CholeskySolve>(blocked::algorithms<CholeskySolve>());
  add<Det>(blocked::algorithms<Det>());
  add<Householder>(spectral::householder_algorithms());
  add<Householder>(blocked::algorithms<Householder>());
  add<HouseholderApply>(spectral::householder_apply_algorithms());
  add<HouseholderApply>(blocked::algorithms<HouseholderApply>());
  add<HouseholderProduct>(blocked::algorithms<HouseholderProduct>());
  add<LU>(blocked::algorithms<LU>());
  add<LUSolve>(blocked::algorithms<LUSolve>());
  add<QR>(blocked::algorithms<QR>());
  add<SlogDet>(blocked::algorithms<SlogDet>());
  add<TriangularSolve>(blocked::algorithms<TriangularSolve>());

  add<Eigh>(spectral::eigh_algorithms());
  add<SVD>(spectral::svd_algorithms());

  add<Det>(composed::det_algorithms());
  add<GeneralizedEigh>(composed::generalized_eigh_algorithms());
  add<HermitianFunction>(composed::hermitian_function_algorithms());
  add<LeastSquares>(composed::singular_function_algorithms<LeastSquares>());
  add<Polar>(composed::singular_function_algorithms<Polar>());
  add<PseudoInverse>(composed::singular_function_algorithms<PseudoInverse>());
  add<MatrixInverse>(composed::matrix_inverse_algorithms());
  add<QR>(composed::qr_algorithms());
  add<SlogDet>(composed::slogdet_algorithms());
  add<Solve>(composed::solve_algorithms());
}

}  // namespace ladnn::cuda
