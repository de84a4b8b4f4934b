#pragma once

#include "ladnn/operator.h"

namespace ladnn {

struct SVDParam {
  /// Square u and vt, rather than (m,k) and (k,n) with k = min(m,n).
  bool full_matrices = false;
  bool compute_uv = true;
  /// For Jacobi algorithms only: the relative size at which they stop; 0 means full precision.
  double tolerance = 0;
  /// For Jacobi algorithms only: more sweeps than this give `kInfoNoConvergence`.
  int max_sweeps = 100;
  /// Only these values and their vectors; 0 is the largest. Not with `full_matrices`.
  std::optional<IndexRange> subset_by_index = {};
};

/// src (m,n) -> u, s, vt, info, with src = u * diag(s) * vt and s descending.
class LADNN_API SVD final : public Operator<SVD, SVDParam, 1, 4> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "SVD";
  static Signature signature(const Param& param);
  static void check_param(const Param& param, DType dtype);
};

}  // namespace ladnn
