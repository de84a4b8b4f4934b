// Runs an operator on Python's arrays. The outputs come as a tuple, with None for an unused one.
#pragma once

#include <nanobind/nanobind.h>

#include "call.h"

namespace ladnn::python {

namespace nb = nanobind;

/// None stands for an absent value.
InlineList<double, 8> params_of(const nb::tuple& params);

/// Contiguous inputs without data, from (shape, index of the `DType`) for each.
Inputs inputs_of(const nb::list& descriptions);

void import_numpy();

nb::tuple run_numpy(std::string_view name, const nb::tuple& params, const nb::tuple& arrays);

/// `tools` is `cupy.ndarray` and `cupy.cuda.alloc`.
nb::tuple run_cupy(std::string_view name, const nb::tuple& params, const nb::tuple& arrays,
                   int device, uintptr_t stream, const nb::tuple& tools);

/// `tools` is the types in the order of `DType`, `empty(shape, strides, type)`, and for CUDA
/// `allocate(bytes, stream)` and `free(address)`.
nb::tuple run_torch(std::string_view name, const nb::tuple& params, const nb::tuple& tensors,
                    int device, uintptr_t stream, const nb::tuple& tools);

}  // namespace ladnn::python
