#include "ladnn/oprs/hermitian_function.h"

#include <cfloat>

#include "common/check.h"

namespace ladnn {

Signature HermitianFunction::signature(const Param& /*param*/) {
  return {.name = kName, .inputs = {{"src", "nn"}}, .outputs = {{"dst", "nn"}, kInfoArgument}};
}

void HermitianFunction::check_param(const Param& param, DType dtype) {
  if (param.function < Function::Sqrt || param.function > Function::Exp) {
    fail(kName, ": function must be Sqrt, Power, Log or Exp, got ",
         static_cast<int>(param.function));
  }
  const bool is_double = real_dtype(dtype) == DType::Float64;
  const double largest = is_double ? DBL_MAX : FLT_MAX, smallest = is_double ? DBL_MIN : FLT_MIN;
  for (const auto& [name, value] :
       {std::pair("exponent", param.exponent), {"floor", param.floor.value_or(0)}}) {
    if (!(std::abs(value) <= largest)) {
      fail(kName, ": ", name, " must be finite in ", to_string(compute_dtype(dtype)), ", got ",
           value);
    }
    // Kernels would round it, perhaps to zero, which has another domain.
    if (value != 0 && std::abs(value) < smallest) {
      fail(kName, ": ", name, " must be 0 or a normal number in ", to_string(compute_dtype(dtype)),
           ", got ", value);
    }
  }
}

}  // namespace ladnn
