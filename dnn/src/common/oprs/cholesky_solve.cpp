#include "ladnn/oprs/cholesky_solve.h"

namespace ladnn {

Signature CholeskySolve::signature(const Param& /*param*/) {
  return {.name = kName,
          .inputs = {{"factor", "nn"}, {"b", "nr"}},
          .outputs = {{"x", "nr"}, kInfoArgument}};
}

}  // namespace ladnn
