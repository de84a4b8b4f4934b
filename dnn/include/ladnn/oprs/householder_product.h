#pragma once

#include "ladnn/operator.h"

namespace ladnn {

/// reflectors (m,n), tau (k) -> q (m,n), info, for m >= n >= k: LAPACK's orgqr and ungqr.
class LADNN_API HouseholderProduct final : public Operator<HouseholderProduct, NoParam, 2, 2> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "HouseholderProduct";
  static Signature signature(const Param& param);
};

}  // namespace ladnn
