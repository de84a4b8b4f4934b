#include "ladnn/oprs/svd.h"

#include "common/spectrum.h"

namespace ladnn {

Signature SVD::signature(const Param& param) {
  const auto& subset = param.subset_by_index;
  const auto axes = [&](const char* thin, const char* full, const char* partial) {
    if (subset) return partial;
    return param.full_matrices ? full : thin;
  };
  const auto factor = [&](const char* name, const char* shape) {
    return Argument{
        .name = name, .axes = shape, .used = param.compute_uv, .identity_when_empty = true};
  };
  return with_subset({.name = kName,
                      .inputs = {{"src", "mn"}},
                      .outputs = {factor("u", axes("mk", "mm", "mc")),
                                  {"s", axes("k", "k", "c"), Element::Real},
                                  factor("vt", axes("kn", "nn", "cn")),
                                  kInfoArgument},
                      .derived = {{'k', 'm', 'n'}}},
                     subset, 'k');
}

void SVD::check_param(const Param& param, DType /*dtype*/) {
  check_jacobi_limits(kName, param.tolerance, param.max_sweeps);
  if (param.subset_by_index && param.full_matrices) {
    fail(kName, ": full_matrices must be false with subset_by_index, got true");
  }
}

}  // namespace ladnn
