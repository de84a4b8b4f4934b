#pragma once

#include "ladnn/operator.h"

namespace ladnn {

/// src (n,n) -> dst, info.
class LADNN_API MatrixInverse final : public Operator<MatrixInverse, NoParam, 1, 2> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "MatrixInverse";
  static Signature signature(const Param& param);
};

}  // namespace ladnn
