#include "ladnn/oprs/qr.h"

#include "common/check.h"

namespace ladnn {

Signature QR::signature(const Param& param) {
  const bool complete = param.mode == Mode::Complete;
  return {.name = kName,
          .inputs = {{"src", "mn"}},
          .outputs = {{.name = "q",
                       .axes = complete ? "mm" : "mk",
                       .used = param.mode != Mode::R,
                       .identity_when_empty = true},
                      {"r", complete ? "mn" : "kn"},
                      kInfoArgument},
          .derived = {{'k', 'm', 'n'}}};
}

void QR::check_param(const Param& param, DType /*dtype*/) {
  if (param.mode < Mode::Reduced || param.mode > Mode::R) {
    fail(kName, ": mode must be Reduced, Complete or R, got ", static_cast<int>(param.mode));
  }
}

}  // namespace ladnn
