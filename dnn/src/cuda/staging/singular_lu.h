#pragma once

#include "cuda/staging/scaling.h"

namespace ladnn::cuda::staging {

/// Factors again, as LAPACK does, each square matrix of the first input whose entry in `singular`
/// is positive: cuBLAS leaves no usable factors after a zero pivot. `lu` is column-major.
void refactor_singular(const Problem& problem, const int32_t* singular, const Scaling& columns,
                       const Operand& lu, int32_t* pivots);

}  // namespace ladnn::cuda::staging
