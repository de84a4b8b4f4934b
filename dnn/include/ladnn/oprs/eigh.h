#pragma once

#include "ladnn/operator.h"

namespace ladnn {

struct EighParam {
  /// The triangle that is read.
  bool upper = false;
  bool compute_v = true;
  /// For Jacobi algorithms only: the relative size at which they stop; 0 means full precision.
  double tolerance = 0;
  /// For Jacobi algorithms only: more sweeps than this give `kInfoNoConvergence`.
  int max_sweeps = 100;
  /// Only these values and their vectors; 0 is the smallest.
  std::optional<IndexRange> subset_by_index = {};
};

/// Hermitian src (n,n) -> w, v, info, with w ascending and the eigenvectors as v's columns.
class LADNN_API Eigh final : public Operator<Eigh, EighParam, 1, 3> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "Eigh";
  static Signature signature(const Param& param);
  static void check_param(const Param& param, DType dtype);
};

}  // namespace ladnn
