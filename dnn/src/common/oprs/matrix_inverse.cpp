#include "ladnn/oprs/matrix_inverse.h"

namespace ladnn {

Signature MatrixInverse::signature(const Param& /*param*/) {
  return {.name = kName, .inputs = {{"src", "nn"}}, .outputs = {{"dst", "nn"}, kInfoArgument}};
}

}  // namespace ladnn
