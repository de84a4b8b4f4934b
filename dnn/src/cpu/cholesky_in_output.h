#pragma once

#include "common/algorithm.h"

namespace ladnn::cpu {

/// LAPACK's Cholesky with one pass over the matrix, where the reference makes five.
Algorithms cholesky_in_output();

}  // namespace ladnn::cpu
