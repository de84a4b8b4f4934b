#pragma once

#include "ladnn/operator.h"

namespace ladnn {

struct GeneralizedEighParam {
  /// The triangle that is read, of both matrices.
  bool upper = false;
  bool compute_v = true;
  /// Only these values and their vectors; 0 is the smallest.
  std::optional<IndexRange> subset_by_index = {};
};

/// Hermitian a, positive definite b (n,n) -> w, v, info, with a * v = b * v * diag(w), w ascending
/// and v^H * b * v = I.
class LADNN_API GeneralizedEigh final
    : public Operator<GeneralizedEigh, GeneralizedEighParam, 2, 3> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "GeneralizedEigh";
  static Signature signature(const Param& param);
};

}  // namespace ladnn
