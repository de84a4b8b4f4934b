#include "ladnn/oprs/polar.h"

namespace ladnn {

Signature Polar::signature(const Param& param) {
  const bool square = param.nearest_rotation;
  const char* axes = square ? "nn" : "mn";
  return {.name = kName,
          .inputs = {{"src", axes}},
          .outputs = {
              {"u", axes},
              {.name = "h", .axes = param.left && !square ? "mm" : "nn", .used = param.compute_h},
              kInfoArgument}};
}

}  // namespace ladnn
