#pragma once

#include "support/item.h"

namespace ladnn::test {

/// For `Det` and `SlogDet`. It is 30 where the error is the most that a change of 30 eps |A| to the
/// row-scaled matrix can cause.
Real determinant_ratio(const Item& item);

}  // namespace ladnn::test
