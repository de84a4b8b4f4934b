#pragma once

#include "ladnn/operator.h"

namespace ladnn {

struct HermitianFunctionParam {
  enum class Function { Sqrt, Power, Log, Exp };

  Function function = Function::Sqrt;
  /// For `Power`: any finite number.
  double exponent = 1;
  /// Smaller eigenvalues are raised to this first.
  std::optional<double> floor = {};
  /// The triangle that is read.
  bool upper = false;
};

/// Hermitian src (n,n) -> dst, info, with dst = v * diag(f(w)) * v^H in both triangles.
class LADNN_API HermitianFunction final
    : public Operator<HermitianFunction, HermitianFunctionParam, 1, 2> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "HermitianFunction";
  using Function = Param::Function;
  static Signature signature(const Param& param);
  static void check_param(const Param& param, DType dtype);
};

}  // namespace ladnn
