// The lists of algorithms that run on the project's own kernels.
#pragma once

#include "common/algorithm.h"

namespace ladnn::cuda {

/// For matrices of up to 32 x 32; each operator's file in `cuda/small` defines its own.
template <class Opr>
Algorithms small_algorithms();

namespace blocked {
/// The same for larger matrices, in `cuda/blocked`.
template <class Opr>
Algorithms algorithms();
}  // namespace blocked

Algorithms matrix_add_algorithms();

}  // namespace ladnn::cuda
