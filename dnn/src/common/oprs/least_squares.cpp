#include "ladnn/oprs/least_squares.h"

#include "common/spectrum.h"

namespace ladnn {

Signature LeastSquares::signature(const Param& /*param*/) {
  return {.name = kName,
          .inputs = {{"a", "mn"}, {.name = "b", .axes = "mr", .empties_call = false}},
          .outputs = {{"x", "nr"},
                      kRankArgument,
                      {.name = "s", .axes = "k", .element = Element::Real, .may_be_infinite = true},
                      kInfoArgument},
          .derived = {{'k', 'm', 'n'}}};
}

void LeastSquares::check_param(const Param& param, DType /*dtype*/) {
  check_rcond(kName, param.rcond);
}

}  // namespace ladnn
