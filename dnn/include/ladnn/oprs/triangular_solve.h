#pragma once

#include "ladnn/operator.h"

namespace ladnn {

struct TriangularSolveParam {
  /// The triangle of `a` that is read, before `op` applies.
  bool upper = false;
  /// Whether `a` stands on the left, with b of (n,r), or on the right, with b of (r,n).
  bool left = true;
  Op op = Op::None;
  /// Takes the diagonal as ones, without reading it.
  bool unit_diagonal = false;
};

/// Triangular a (n,n), b -> x, info, with op(a) * x = b or x * op(a) = b.
class LADNN_API TriangularSolve final
    : public Operator<TriangularSolve, TriangularSolveParam, 2, 2> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "TriangularSolve";
  static Signature signature(const Param& param);
  static void check_param(const Param& param, DType dtype);
};

}  // namespace ladnn
