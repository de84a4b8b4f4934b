#include "ladnn/oprs/triangular_solve.h"

#include "common/check.h"

namespace ladnn {

Signature TriangularSolve::signature(const Param& param) {
  const std::string_view side = param.left ? "nr" : "rn";
  return {
      .name = kName, .inputs = {{"a", "nn"}, {"b", side}}, .outputs = {{"x", side}, kInfoArgument}};
}

void TriangularSolve::check_param(const Param& param, DType /*dtype*/) {
  check_op(kName, "op", param.op);
}

}  // namespace ladnn
