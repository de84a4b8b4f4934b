#include "ladnn/oprs/pseudo_inverse.h"

#include "common/spectrum.h"

namespace ladnn {

Signature PseudoInverse::signature(const Param& param) {
  return {.name = kName,
          .inputs = {{"src", "mn"}},
          .outputs = {{.name = "dst", .axes = "nm", .used = param.compute_inverse},
                      kRankArgument,
                      kInfoArgument}};
}

void PseudoInverse::check_param(const Param& param, DType /*dtype*/) {
  check_rcond(kName, param.rcond);
}

}  // namespace ladnn
