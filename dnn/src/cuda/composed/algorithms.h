// Algorithms made of other operators. Each list starts with the routes that leave the nested
// choices to the planner; the rest pin a vendor routine and bear its name.
#pragma once

#include "cuda/backend.h"

namespace ladnn::cuda::composed {

Algorithms det_algorithms();
Algorithms slogdet_algorithms();
Algorithms solve_algorithms();
Algorithms matrix_inverse_algorithms();
Algorithms qr_algorithms();
Algorithms generalized_eigh_algorithms();
Algorithms hermitian_function_algorithms();
/// For `Polar`, `PseudoInverse` and `LeastSquares`.
template <class Opr>
Algorithms singular_function_algorithms();

}  // namespace ladnn::cuda::composed
