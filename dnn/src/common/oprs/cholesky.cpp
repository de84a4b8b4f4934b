#include "ladnn/oprs/cholesky.h"

namespace ladnn {

Signature Cholesky::signature(const Param& /*param*/) {
  return {.name = kName, .inputs = {{"src", "nn"}}, .outputs = {{"dst", "nn"}, kInfoArgument}};
}

}  // namespace ladnn
