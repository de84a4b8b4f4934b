#pragma once

#include "ladnn/operator.h"

namespace ladnn {

/// src (n,n) -> sign, logabsdet, info. A singular matrix gives (0, -Inf).
class LADNN_API SlogDet final : public Operator<SlogDet, NoParam, 1, 3> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "SlogDet";
  static Signature signature(const Param& param);
};

}  // namespace ladnn
