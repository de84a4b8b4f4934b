#include "ladnn/oprs/eigh.h"

#include "common/spectrum.h"

namespace ladnn {

Signature Eigh::signature(const Param& param) {
  const auto& subset = param.subset_by_index;
  return with_subset(
      {.name = kName,
       .inputs = {{"src", "nn"}},
       .outputs = {{"w", subset ? "c" : "n", Element::Real},
                   {.name = "v", .axes = subset ? "nc" : "nn", .used = param.compute_v},
                   kInfoArgument}},
      subset, 'n');
}

void Eigh::check_param(const Param& param, DType /*dtype*/) {
  check_jacobi_limits(kName, param.tolerance, param.max_sweeps);
}

}  // namespace ladnn
