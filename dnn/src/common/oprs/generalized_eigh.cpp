#include "ladnn/oprs/generalized_eigh.h"

#include "common/spectrum.h"

namespace ladnn {

Signature GeneralizedEigh::signature(const Param& param) {
  const auto& subset = param.subset_by_index;
  return with_subset(
      {.name = kName,
       .inputs = {{"a", "nn"}, {"b", "nn"}},
       .outputs = {{"w", subset ? "c" : "n", Element::Real},
                   {.name = "v", .axes = subset ? "nc" : "nn", .used = param.compute_v},
                   kInfoArgument}},
      subset, 'n');
}

}  // namespace ladnn
