// What the operators that return or cut a list of eigenvalues or singular values share.
#pragma once

#include "common/check.h"

namespace ladnn {

inline constexpr Argument kRankArgument{
    .name = "rank", .axes = "", .element = Element::Int32, .first_when_failed = -1};

inline void check_rcond(std::string_view opr, std::optional<double> rcond) {
  if (rcond && !(std::isfinite(*rcond) && *rcond >= 0)) {
    fail(opr, ": rcond must be finite and not negative, got ", *rcond);
  }
}

inline void check_subset(std::string_view opr, std::optional<IndexRange> subset) {
  if (subset &&
      !(0 <= subset->first && subset->first <= subset->last && subset->last < INT32_MAX)) {
    fail(opr, ": subset_by_index must have 0 <= first <= last < 2^31 - 1, got ", subset->first,
         " and ", subset->last);
  }
}

/// Binds `c` to the number of values in a subset, which must lie among the `total` that there are.
inline Signature with_subset(Signature signature, std::optional<IndexRange> subset, char total) {
  if (!subset) return signature;
  check_subset(signature.name, subset);
  signature.fixed = {{'c', subset->last - subset->first + 1, "the size of subset_by_index"},
                     {'e', subset->last + 1, "subset_by_index's last + 1"}};
  signature.constraints.push_back({total, 'e'});
  return signature;
}

}  // namespace ladnn
