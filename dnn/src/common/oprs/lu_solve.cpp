#include "ladnn/oprs/lu_solve.h"

#include "common/check.h"

namespace ladnn {

Signature LUSolve::signature(const Param& /*param*/) {
  return {.name = kName,
          .inputs = {{"lu", "nn"}, {"pivots", "n", Element::Int32}, {"b", "nr"}},
          .outputs = {{"x", "nr"}, kInfoArgument}};
}

void LUSolve::check_param(const Param& param, DType /*dtype*/) { check_op(kName, "op", param.op); }

}  // namespace ladnn
