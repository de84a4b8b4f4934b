#include "ladnn/oprs/svd.h"

#include "common/check.h"

namespace ladnn {

Signature SVD::signature(const Param& param) {
  return {.name = kName,
          .inputs = {{"src", "mn"}},
          .outputs = {{.name = "u",
                       .axes = param.full_matrices ? "mm" : "mk",
                       .used = param.compute_uv,
                       .identity_when_empty = true},
                      {"s", "k", Element::Real},
                      {.name = "vt",
                       .axes = param.full_matrices ? "nn" : "kn",
                       .used = param.compute_uv,
                       .identity_when_empty = true},
                      kInfoArgument},
          .derived = {{'k', 'm', 'n'}}};
}

void SVD::check_param(const Param& param, DType /*dtype*/) {
  check_jacobi_limits(kName, param.tolerance, param.max_sweeps);
}

}  // namespace ladnn
