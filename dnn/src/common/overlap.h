#pragma once

#include "ladnn/tensor.h"

namespace ladnn {

/// Whether any element of `tensor` lies in the `bytes` bytes from `start`. Memory in the gaps of a
/// strided tensor does not count.
bool overlaps(const ConstTensorND& tensor, const void* start, size_t bytes);

}  // namespace ladnn
