#pragma once

#include "ladnn/operator.h"

namespace ladnn {

struct LUSolveParam {
  Op op = Op::None;
};

/// lu (n,n), pivots (n), b (n,r) -> x, info, with op(A) * x = b for the A that `LU` factored.
class LADNN_API LUSolve final : public Operator<LUSolve, LUSolveParam, 3, 2> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "LUSolve";
  static Signature signature(const Param& param);
  static void check_param(const Param& param, DType dtype);
};

}  // namespace ladnn
