#include "ladnn/oprs/matrix_add.h"

#include "common/check.h"

namespace ladnn {

Signature MatrixAdd::signature(const Param& param) {
  const auto axes = [](Op op) { return op == Op::None ? "mn" : "nm"; };
  return {.name = kName,
          .inputs = {{"a", axes(param.op_a)},
                     {.name = "b", .axes = axes(param.op_b), .used = param.beta != 0.0}},
          .outputs = {{.name = "dst", .axes = "mn", .may_be_infinite = true}}};
}

void MatrixAdd::check_param(const Param& param, DType dtype) {
  check_op(kName, "op_a", param.op_a);
  check_op(kName, "op_b", param.op_b);
  if (!is_complex(dtype) && (param.alpha.imag() != 0 || param.beta.imag() != 0)) {
    fail(kName, ": alpha and beta must be real for ", to_string(dtype), ", got ", param.alpha,
         " and ", param.beta);
  }
}

}  // namespace ladnn
