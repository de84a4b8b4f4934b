#pragma once

#include <complex>

#include "ladnn/operator.h"

namespace ladnn {

struct MatrixAddParam {
  /// Both must be real for real types. `b` is not read, and may be null, when beta is 0.
  std::complex<double> alpha = 1, beta = 1;
  Op op_a = Op::None, op_b = Op::None;
};

/// a, b -> dst (m,n) = alpha * op_a(a) + beta * op_b(b). It has no `info`.
class LADNN_API MatrixAdd final : public Operator<MatrixAdd, MatrixAddParam, 2, 1> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "MatrixAdd";
  static Signature signature(const Param& param);
  static void check_param(const Param& param, DType dtype);
};

}  // namespace ladnn
