#pragma once

#include "ladnn/operator.h"

namespace ladnn {

struct CholeskyParam {
  /// The triangle that is read and filled; the other comes out zero.
  bool upper = false;
};

/// Positive definite src (n,n) -> dst, info, with src = L * L^H or U^H * U.
class LADNN_API Cholesky final : public Operator<Cholesky, CholeskyParam, 1, 2> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "Cholesky";
  static Signature signature(const Param& param);
};

}  // namespace ladnn
