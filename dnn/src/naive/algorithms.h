// Each operator's reference algorithms, which other host backends can also run.
#pragma once

#include "common/algorithm.h"

namespace ladnn::naive {

Algorithms svd_algorithms();
Algorithms eigh_algorithms();
Algorithms det_algorithms();
Algorithms slogdet_algorithms();
Algorithms cholesky_algorithms();
Algorithms lu_algorithms();
Algorithms lu_solve_algorithms();
Algorithms solve_algorithms();
Algorithms matrix_inverse_algorithms();
Algorithms triangular_solve_algorithms();
Algorithms cholesky_solve_algorithms();
Algorithms qr_algorithms();
Algorithms householder_algorithms();
Algorithms householder_product_algorithms();
Algorithms householder_apply_algorithms();
Algorithms matrix_add_algorithms();
Algorithms hermitian_function_algorithms();
Algorithms generalized_eigh_algorithms();
Algorithms polar_algorithms();
Algorithms least_squares_algorithms();
Algorithms pseudo_inverse_algorithms();

}  // namespace ladnn::naive
