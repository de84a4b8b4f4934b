#include "ladnn/oprs/householder_product.h"

namespace ladnn {

Signature HouseholderProduct::signature(const Param& /*param*/) {
  return {.name = kName,
          .inputs = {{"reflectors", "mn"}, {.name = "tau", .axes = "k", .empties_call = false}},
          .outputs = {{"q", "mn"}, kInfoArgument},
          .constraints = {{'m', 'n'}, {'n', 'k'}}};
}

}  // namespace ladnn
