// Runs an operator on Python's arrays. The outputs come as a tuple, with None for an unused one.
#pragma once

#include <nanobind/nanobind.h>

#include "call.h"

namespace ladnn::python {

namespace nb = nanobind;

InlineList<double, 8> params_of(const nb::tuple& params);

/// Each input is described as (address, shape, strides in elements, index of the `DType`).
Inputs inputs_of(const nb::list& descriptions);

void import_numpy();

nb::tuple run_numpy(std::string_view name, const nb::tuple& params, const nb::tuple& arrays);

/// `allocate(shape, strides, index of the DType)` gives a contiguous array and its address.
nb::tuple run_described(std::string_view name, const nb::tuple& params,
                        const nb::list& descriptions, int device, uintptr_t stream,
                        const nb::callable& allocate);

/// The host time of the C++ `exec` within this thread's latest call.
double last_exec_seconds();

}  // namespace ladnn::python
