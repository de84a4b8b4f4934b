#pragma once

#include "support/error_ratio.h"

namespace ladnn::test {

/// Whether the operator is Eigh, SVD, or one that rests on them.
bool is_spectral(const Operation& operation);
/// `error_ratio` for those, given outputs that hold no NaN.
ErrorRatio spectral_ratio(const Item& item);

}  // namespace ladnn::test
