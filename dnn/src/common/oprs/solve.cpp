#include "ladnn/oprs/solve.h"

namespace ladnn {

Signature Solve::signature(const Param& /*param*/) {
  return {
      .name = kName, .inputs = {{"a", "nn"}, {"b", "nr"}}, .outputs = {{"x", "nr"}, kInfoArgument}};
}

}  // namespace ladnn
