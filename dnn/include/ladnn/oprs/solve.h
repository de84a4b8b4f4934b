#pragma once

#include "ladnn/operator.h"

namespace ladnn {

/// a (n,n), b (n,r) -> x, info, with a * x = b. A broadcast `a` is factored once.
class LADNN_API Solve final : public Operator<Solve, NoParam, 2, 2> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "Solve";
  static Signature signature(const Param& param);
};

}  // namespace ladnn
