#pragma once

#include "common/algorithm.h"

namespace ladnn::cuda::spectral {

Algorithms eigh_algorithms();
Algorithms svd_algorithms();
/// For the QR factorisation that a large matrix far from square starts with.
Algorithms householder_algorithms();
/// For the many reflectors on many columns that large problems end with.
Algorithms householder_apply_algorithms();

}  // namespace ladnn::cuda::spectral
