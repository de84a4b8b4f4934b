#pragma once

#include "ladnn/operator.h"

namespace ladnn {

struct CholeskySolveParam {
  /// The triangle that holds the factor.
  bool upper = false;
};

/// factor (n,n), b (n,r) -> x, info, with A * x = b for the A that `Cholesky` factored.
class LADNN_API CholeskySolve final : public Operator<CholeskySolve, CholeskySolveParam, 2, 2> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "CholeskySolve";
  static Signature signature(const Param& param);
};

}  // namespace ladnn
