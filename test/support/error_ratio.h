// How far an operator's outputs are from right, in units of the error that rounding explains:
//   |A - product of factors| / (max(m,n) |A| eps),  |Q^H Q - I| / (rows eps),
//   |B - A X| / (n |A| |X| eps),  with 1-norms.
#pragma once

#include "support/item.h"

namespace ladnn::test {

/// No ratio of a right answer is larger.
inline constexpr double kLargestErrorRatio = 30;

/// The relative error that the contract allows.
inline Real tolerance(const Item& item) {
  return kLargestErrorRatio * item.size() * item.limits.epsilon;
}

struct ErrorRatio {
  /// Infinite for NaN in the outputs, and for a zero denominator under a numerator that is not.
  double ratio = 0;
  /// What was measured, such as "residual".
  const char* measure = "";
  /// The position in the batch; set by `worst_error_ratio`.
  int64_t index = 0;
};

/// The worst ratio of one matrix whose inputs are finite. It takes no notice of `info`.
ErrorRatio error_ratio(const Item& item);

/// The worst ratio among at most `most` matrices, spread evenly from the first to the last. The
/// tensors are in host memory, and `outputs` may leave out `info`.
///
///   worst_error_ratio(Operation::of<Eigh>(param), std::array{src}, std::array{w, v}, 64).ratio
ErrorRatio worst_error_ratio(const Operation& operation, std::span<const ConstTensorND> inputs,
                             std::span<const ConstTensorND> outputs, int64_t most = INT64_MAX);

}  // namespace ladnn::test
