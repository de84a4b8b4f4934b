#include "ladnn/oprs/slogdet.h"

namespace ladnn {

Signature SlogDet::signature(const Param& /*param*/) {
  return {.name = kName,
          .inputs = {{"src", "nn"}},
          .outputs = {
              {.name = "sign", .axes = "", .identity_when_empty = true},
              {.name = "logabsdet", .axes = "", .element = Element::Real, .may_be_infinite = true},
              kInfoArgument}};
}

}  // namespace ladnn
