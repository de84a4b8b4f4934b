#include "ladnn/oprs/det.h"

namespace ladnn {

Signature Det::signature(const Param& /*param*/) {
  return {
      .name = kName,
      .inputs = {{"src", "nn"}},
      .outputs = {{.name = "det", .axes = "", .identity_when_empty = true, .may_be_infinite = true},
                  kInfoArgument}};
}

}  // namespace ladnn
