// What cuSOLVER's spectral drivers need before and after, on packed matrices scaled to about 1.
#pragma once

#include "cuda/backend.h"

namespace ladnn::cuda::staging {

/// Keeps a tridiagonalisation from columns whose squares underflow: drops negligible entries, and
/// adds a few epsilons to the diagonal, so that what is left of a low-rank matrix cannot vanish.
void lift_hermitian(const Problem& problem, const Operand& matrices);

enum class Spectrum { LiftedEigenvalues, SingularValues };

/// Takes the lift back out of eigenvalues. The drivers also leave values out of order, or below
/// zero, by rounding errors; each of those moves to its neighbour, or to zero.
void settle_values(const Problem& problem, const Operand& values, Spectrum spectrum);

}  // namespace ladnn::cuda::staging
