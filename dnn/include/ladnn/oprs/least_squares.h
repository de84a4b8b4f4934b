#pragma once

#include "ladnn/operator.h"

namespace ladnn {

struct LeastSquaresParam {
  /// Singular values up to this times the largest count as zero. By default it is max(m,n) times
  /// the epsilon of the computing type.
  std::optional<double> rcond = {};
};

/// a (m,n), b (m,r) -> x (n,r), rank, s, info: the shortest x that minimises |a * x - b|, and the
/// rank and singular values of a.
class LADNN_API LeastSquares final : public Operator<LeastSquares, LeastSquaresParam, 2, 4> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "LeastSquares";
  static Signature signature(const Param& param);
  static void check_param(const Param& param, DType dtype);
};

}  // namespace ladnn
