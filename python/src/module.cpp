// `ladnn._core`. Its stub, `ladnn/_core.pyi`, documents it.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>

#include "arrays.h"
#include "xla.h"

namespace ladnn::python {
namespace {

template <class Items, class Convert>
nb::tuple tuple_of(const Items& items, const Convert& convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return nb::tuple(list);
}

nb::dict operators() {
  nb::dict all;
  for (const OperatorKind& kind : operator_kinds()) {
    all[nb::cast(kind.name)] = tuple_of(kind.fields, [](const Field& field) {
      return nb::make_tuple(field.name, field.type, field.value);
    });
  }
  return all;
}

nb::tuple signature(std::string_view name, const nb::tuple& params) {
  const Signature rule =
      checking_arguments([&] { return operator_kind(name).signature(params_of(params)); });
  const auto argument = [](const Argument& it) {
    return nb::make_tuple(it.name, it.axes, static_cast<int>(it.element), it.used);
  };
  const auto minimum = [](const auto& it) { return std::string{it.result, it.left, it.right}; };
  const auto at_least = [](const auto& it) { return std::string{it.larger, it.smaller}; };
  const auto fixed = [](const auto& it) { return nb::make_tuple(it.letter, it.size, it.meaning); };
  return nb::make_tuple(tuple_of(rule.inputs, argument), tuple_of(rule.outputs, argument),
                        tuple_of(rule.derived, minimum), tuple_of(rule.constraints, at_least),
                        tuple_of(rule.fixed, fixed));
}

nb::tuple plan(std::string_view name, const nb::tuple& params, const nb::list& descriptions,
               int device) {
  const Inputs inputs = inputs_of(descriptions);
  const Call call(name, params_of(params), {device}, inputs);
  return nb::make_tuple(call.workspace_in_bytes(), call.is_capturable());
}

void raise_argument_error(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const ArgumentError& error) {
    const nb::object type = nb::module_::import_("ladnn._errors").attr("LinAlgError");
    PyErr_SetString(type.ptr(), error.what());
  }
}

void define(nb::module_& module) {
  import_numpy();
  nb::register_exception_translator(raise_argument_error);
  module.attr("VERSION") = LADNN_VERSION;
  module.attr("WITH_CUDA") = static_cast<bool>(LADNN_WITH_CUDA);
  module.attr("HOST") = Place::kHost;
  module.def("cuda_is_available", [] { return Handle::is_available(HandleType::CUDA); });
  module.def("operators", operators);
  module.def("signature", signature);
  module.def("plan", plan);
  module.def("run_numpy", run_numpy);
  module.def("run_cupy", run_cupy);
  module.def("run_torch", run_torch);
  module.def("last_exec_seconds", last_exec_seconds);
  module.def("xla_cpu_handler", [] { return nb::capsule(xla_cpu_handler()); });
  module.def("xla_cuda_handler",
             [](bool capturable) { return nb::capsule(xla_cuda_handler(capturable)); });
}

}  // namespace
}  // namespace ladnn::python

NB_MODULE(_core, module) { ladnn::python::define(module); }  // NOLINT
