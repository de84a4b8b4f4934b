#include "ladnn/oprs/householder_apply.h"

#include "common/check.h"

namespace ladnn {

Signature HouseholderApply::signature(const Param& param) {
  const std::string_view side = param.left ? "mr" : "rm";
  return {.name = kName,
          .inputs = {{.name = "reflectors", .axes = "mn", .empties_call = false},
                     {.name = "tau", .axes = "k", .empties_call = false},
                     {"c", side}},
          .outputs = {{"dst", side}, kInfoArgument},
          .constraints = {{'m', 'k'}, {'n', 'k'}}};
}

void HouseholderApply::check_param(const Param& param, DType /*dtype*/) {
  check_op(kName, "op", param.op);
}

}  // namespace ladnn
