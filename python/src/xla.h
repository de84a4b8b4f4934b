// XLA FFI handlers. Each serves every operator, which comes in the attributes `name` and `params`.
// `copies` has, for each input, a bit for each axis along which only the first item is read.
// The results are the operator's used outputs and then, if CUDA needs any, the workspace as bytes.
#pragma once

namespace ladnn::python {

void* xla_cpu_handler();

/// A capturable handler may be recorded in a command buffer.
void* xla_cuda_handler(bool capturable);

}  // namespace ladnn::python
