#pragma once

#include <cstdint>
#include <stdexcept>

#define LADNN_API __attribute__((visibility("default")))

namespace ladnn {

/// Thrown for bad arguments, before any work. Bad numbers never throw: they set `info`.
class LADNN_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The values of `info`. A positive value is the 1-based index of the first leading minor that is
/// not positive, the first zero pivot, or the first zero on a given factor's diagonal.
inline constexpr int32_t kInfoSuccess = 0;
inline constexpr int32_t kInfoNonFinite = -1;  ///< NaN or Inf was read; takes precedence
inline constexpr int32_t kInfoNoConvergence = -2;
inline constexpr int32_t kInfoBadPivot = -3;  ///< a pivot index is out of range
inline constexpr int32_t kInfoOverflow = -4;  ///< finite input, but the result overflows
inline constexpr int32_t kInfoOutsideDomain = -5;

}  // namespace ladnn
