#include "ladnn/oprs/householder.h"

namespace ladnn {

Signature Householder::signature(const Param& /*param*/) {
  return {.name = kName,
          .inputs = {{"src", "mn"}},
          .outputs = {{"reflectors", "mn"}, {"tau", "k"}, kInfoArgument},
          .derived = {{'k', 'm', 'n'}}};
}

}  // namespace ladnn
