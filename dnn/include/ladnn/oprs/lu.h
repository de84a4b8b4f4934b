#pragma once

#include "ladnn/operator.h"

namespace ladnn {

/// src (m,n) -> lu, pivots, info, by partial pivoting. Pivots are 1-based row swaps, as in LAPACK.
class LADNN_API LU final : public Operator<LU, NoParam, 1, 3> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "LU";
  static Signature signature(const Param& param);
};

}  // namespace ladnn
