// Float16 and BFloat16 from their definitions, with no code in common with the library's.
#pragma once

#include "support/matrix.h"

namespace ladnn::test {

constexpr bool is_half(DType dtype) { return dtype != compute_dtype(dtype); }

Real decode_half(uint16_t bits, DType dtype);
/// To nearest, with ties to even.
uint16_t encode_half(Real value, DType dtype);

}  // namespace ladnn::test
