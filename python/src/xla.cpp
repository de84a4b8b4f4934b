#include "xla.h"

#include <stdexcept>

#include "call.h"
#include "xla/ffi/api/ffi.h"

namespace ladnn::python {
namespace {

namespace ffi = xla::ffi;
using ParamSpan = ffi::Span<const double>;
using AxisMasks = ffi::Span<const int64_t>;

DType dtype_of(ffi::DataType type) {
  switch (type) {
    case ffi::F32:
      return DType::Float32;
    case ffi::F64:
      return DType::Float64;
    case ffi::C64:
      return DType::Complex64;
    case ffi::C128:
      return DType::Complex128;
    case ffi::S32:
      return DType::Int32;
    case ffi::F16:
      return DType::Float16;
    case ffi::BF16:
      return DType::BFloat16;
    default:
      throw std::invalid_argument("ladnn does not take this element type");
  }
}

Inputs inputs_of(ffi::RemainingArgs args, AxisMasks copies) {
  if (copies.size() != args.size()) throw std::invalid_argument("ladnn: copies must match inputs");
  Inputs inputs;
  for (size_t i = 0; i < args.size(); ++i) {
    const ffi::AnyBuffer buffer = args.get<ffi::AnyBuffer>(i).value();
    const std::span shape(buffer.dimensions().begin(), buffer.dimensions().size());
    TensorLayout layout(shape, dtype_of(buffer.element_type()));
    for (int axis = 0; axis < layout.ndim; ++axis) {
      if ((copies[i] >> axis) & 1) layout.shape[axis] = 1;
    }
    inputs.push_back({buffer.untyped_data(), layout});
  }
  return inputs;
}

ffi::AnyBuffer result(ffi::RemainingRets results, size_t i) {
  return *results.get<ffi::AnyBuffer>(i).value();
}

OutputPointers pointers_of(const Call& call, ffi::RemainingRets results) {
  OutputPointers pointers;
  size_t next = 0;
  for (const Argument& output : call.signature().outputs) {
    pointers.push_back(output.used ? result(results, next++).untyped_data() : nullptr);
  }
  return pointers;
}

template <class Work>
ffi::Error reporting_errors(const Work& work) {
  try {
    work();
    return ffi::Error::Success();
  } catch (const std::exception& error) {
    return ffi::Error::Internal(error.what());
  }
}

// The host's workspace depends on the running thread's team, which is unknown when compiling.
ffi::Error run_on_cpu(std::string_view name, ParamSpan params, AxisMasks copies,
                      ffi::RemainingArgs args, ffi::RemainingRets results) {
  return reporting_errors([&] {
    const Inputs inputs = inputs_of(args, copies);
    const Call call(name, {params.begin(), params.size()}, {}, inputs);
    const auto workspace = std::make_unique_for_overwrite<std::byte[]>(call.workspace_in_bytes());
    call.exec(pointers_of(call, results), workspace.get());
  });
}

ffi::Error run_on_cuda(int32_t device, void* stream, std::string_view name, ParamSpan params,
                       AxisMasks copies, ffi::RemainingArgs args, ffi::RemainingRets results) {
  return reporting_errors([&] {
    const Inputs inputs = inputs_of(args, copies);
    const ffi::AnyBuffer last = result(results, results.size() - 1);
    const Workspace workspace = last.element_type() == ffi::U8
                                    ? Workspace{last.untyped_data(), last.size_bytes()}
                                    : Workspace{};
    const Call call(name, {params.begin(), params.size()}, {device, stream}, inputs,
                    workspace.size);
    if (call.workspace_in_bytes() > workspace.size) {
      throw std::length_error("ladnn: the workspace was sized for another kind of GPU");
    }
    call.exec(pointers_of(call, results), workspace.ptr);
  });
}

template <class Binding>
auto with_operands(Binding binding) {
  return std::move(binding)
      .template Attr<std::string_view>("name")
      .template Attr<ParamSpan>("params")
      .template Attr<AxisMasks>("copies")
      .RemainingArgs()
      .RemainingRets();
}

auto cuda_binding() {
  return with_operands(
      ffi::Ffi::Bind().Ctx<ffi::DeviceOrdinal>().Ctx<ffi::PlatformStream<void*>>());
}

// NOLINTBEGIN: XLA's macro
XLA_FFI_DEFINE_HANDLER(kCpu, run_on_cpu, with_operands(ffi::Ffi::Bind()));
XLA_FFI_DEFINE_HANDLER(kBlockingCuda, run_on_cuda, cuda_binding());
XLA_FFI_DEFINE_HANDLER(kCapturableCuda, run_on_cuda, cuda_binding(),
                       {ffi::Traits::kCmdBufferCompatible});
// NOLINTEND

}  // namespace

void* xla_cpu_handler() { return reinterpret_cast<void*>(kCpu); }

void* xla_cuda_handler(bool capturable) {
  return reinterpret_cast<void*>(capturable ? kCapturableCuda : kBlockingCuda);
}

}  // namespace ladnn::python
