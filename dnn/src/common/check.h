// Reporting bad arguments.
#pragma once

#include <cmath>
#include <sstream>

#include "ladnn/operator.h"

namespace ladnn {

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw Error(message.str());
}

inline void check_arity(const Signature& signature, size_t inputs, size_t outputs) {
  if (inputs != signature.inputs.size() || outputs != signature.outputs.size()) {
    fail(signature.name, ": a call must have ", signature.inputs.size(), " inputs and ",
         signature.outputs.size(), " outputs, got ", inputs, " and ", outputs);
  }
}

inline void check_op(std::string_view opr, std::string_view field, Op op) {
  if (op < Op::None || op > Op::Adjoint) {
    fail(opr, ": ", field, " must be None, Transpose or Adjoint, got ", static_cast<int>(op));
  }
}

inline void check_jacobi_limits(std::string_view opr, double tolerance, int max_sweeps) {
  if (!std::isfinite(tolerance) || tolerance < 0) {
    fail(opr, ": tolerance must be finite and not negative, got ", tolerance);
  }
  if (max_sweeps < 1) fail(opr, ": max_sweeps must be at least 1, got ", max_sweeps);
}

/// The rule that a layout breaks, such as "must have no negative size", or null. Every size and
/// byte offset of a layout that breaks none fits in 63 bits.
const char* broken_rule(const TensorLayout& layout);

}  // namespace ladnn
