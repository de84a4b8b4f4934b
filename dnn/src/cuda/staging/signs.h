#pragma once

#include "cuda/backend.h"

namespace ladnn::cuda::staging {

/// Turns each column of `vectors`, in place, so that its first component of at least 0.999 of the
/// largest modulus is real and positive. The same column of `partners`, if any, turns with it.
void fix_signs(const Problem& problem, const Operand& vectors, const Operand& partners = {});

}  // namespace ladnn::cuda::staging
