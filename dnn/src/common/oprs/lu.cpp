#include "ladnn/oprs/lu.h"

namespace ladnn {

Signature LU::signature(const Param& /*param*/) {
  return {.name = kName,
          .inputs = {{"src", "mn"}},
          .outputs = {{"lu", "mn"}, {"pivots", "k", Element::Int32}, kInfoArgument},
          .derived = {{'k', 'm', 'n'}}};
}

}  // namespace ladnn
