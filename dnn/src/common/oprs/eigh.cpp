#include "ladnn/oprs/eigh.h"

#include "common/check.h"

namespace ladnn {

Signature Eigh::signature(const Param& param) {
  return {.name = kName,
          .inputs = {{"src", "nn"}},
          .outputs = {{"w", "n", Element::Real},
                      {.name = "v", .axes = "nn", .used = param.compute_v},
                      kInfoArgument}};
}

void Eigh::check_param(const Param& param, DType /*dtype*/) {
  check_jacobi_limits(kName, param.tolerance, param.max_sweeps);
}

}  // namespace ladnn
