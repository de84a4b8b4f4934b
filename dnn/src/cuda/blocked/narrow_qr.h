#pragma once

#include "common/algorithm.h"

namespace ladnn::cuda::blocked {

/// For `QR` and `Householder`.
template <class Opr>
Algorithm narrow_qr();

}  // namespace ladnn::cuda::blocked
