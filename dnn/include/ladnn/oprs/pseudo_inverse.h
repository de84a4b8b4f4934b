#pragma once

#include "ladnn/operator.h"

namespace ladnn {

struct PseudoInverseParam {
  /// Singular values up to this times the largest count as zero. By default it is max(m,n) times
  /// the epsilon of the computing type.
  std::optional<double> rcond = {};
  /// Without it, only the rank is found, which is faster.
  bool compute_inverse = true;
};

/// src (m,n) -> dst (n,m), rank, info, with dst the Moore-Penrose inverse.
class LADNN_API PseudoInverse final : public Operator<PseudoInverse, PseudoInverseParam, 1, 3> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "PseudoInverse";
  static Signature signature(const Param& param);
  static void check_param(const Param& param, DType dtype);
};

}  // namespace ladnn
