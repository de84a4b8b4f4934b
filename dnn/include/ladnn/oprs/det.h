#pragma once

#include "ladnn/operator.h"

namespace ladnn {

/// src (n,n) -> det, info. Only the answer itself can overflow, and then it is +-Inf.
class LADNN_API Det final : public Operator<Det, NoParam, 1, 2> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "Det";
  static Signature signature(const Param& param);
};

}  // namespace ladnn
