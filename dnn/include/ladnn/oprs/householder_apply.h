#pragma once

#include "ladnn/operator.h"

namespace ladnn {

struct HouseholderApplyParam {
  /// Whether Q (m,m) stands on the left, with c of (m,r), or on the right, with c of (r,m).
  bool left = true;
  Op op = Op::None;
};

/// reflectors (m,n), tau (k), c -> dst, info: op(Q) * c or c * op(Q), as LAPACK's ormqr and unmqr.
class LADNN_API HouseholderApply final
    : public Operator<HouseholderApply, HouseholderApplyParam, 3, 2> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "HouseholderApply";
  static Signature signature(const Param& param);
  static void check_param(const Param& param, DType dtype);
};

}  // namespace ladnn
