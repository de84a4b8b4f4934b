#pragma once

#include "ladnn/operator.h"

namespace ladnn {

struct PolarParam {
  /// For square src: u is the nearest unitary matrix of determinant +1, and h what remains.
  bool nearest_rotation = false;
  bool compute_h = true;
  /// src = h * u, with h (m,m).
  bool left = false;
};

/// src (m,n) -> u (m,n), h (n,n), info, with src = u * h, u the nearest matrix with orthonormal
/// columns or rows, and h Hermitian and positive semidefinite.
class LADNN_API Polar final : public Operator<Polar, PolarParam, 1, 3> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "Polar";
  static Signature signature(const Param& param);
};

}  // namespace ladnn
