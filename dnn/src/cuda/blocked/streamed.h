#pragma once

#include "common/algorithm.h"

namespace ladnn::cuda::blocked {

/// The Householder operators' algorithm for columns of any height.
template <class Opr>
Algorithm streamed();

}  // namespace ladnn::cuda::blocked
