#include "arrays.h"

#include <algorithm>
#include <chrono>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

namespace ladnn::python {
namespace {

using Clock = std::chrono::steady_clock;
using Indices = InlineList<int64_t, TensorLayout::kMaxNdim>;

// In the order of `DType`.
constexpr std::array<int, 5> kNumpyTypes{NPY_FLOAT32, NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128,
                                         NPY_INT32};

thread_local Clock::duration last_exec;

struct Allocation {
  nb::object array = nb::none();
  void* pointer = nullptr;
};

nb::object checked(PyObject* result) {
  if (!result) throw nb::python_error();
  return nb::steal(result);
}

void* pointer_from(uintptr_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void check_rank(size_t ndim) {
  if (ndim <= TensorLayout::kMaxNdim) return;
  throw ShapeError("an array must have at most 8 axes, got " + std::to_string(ndim));
}

template <class Allocate>
nb::tuple run(std::string_view name, const nb::tuple& params, Place place, const Inputs& inputs,
              const Allocate& allocate) {
  const Call call(name, params_of(params), place, inputs);
  auto outputs = nb::steal<nb::tuple>(checked(PyTuple_New(std::ssize(call.outputs()))).release());
  OutputPointers pointers;
  for (size_t i = 0; i < call.outputs().size(); ++i) {
    Allocation output;
    if (call.signature().outputs[i].used) output = allocate(call.outputs()[i]);
    pointers.push_back(output.pointer);
    PyTuple_SetItem(outputs.ptr(), static_cast<Py_ssize_t>(i), output.array.release().ptr());
  }
  // A GPU's allocator hands it out again only for later work on the same stream.
  Allocation workspace;
  if (const auto bytes = static_cast<int64_t>(call.workspace_in_bytes())) {
    workspace = allocate(TensorLayout({(bytes + 3) / 4}, DType::Int32));
  }
  {
    const nb::gil_scoped_release unlocked;
    const Clock::time_point start = Clock::now();
    call.exec(pointers, workspace.pointer);
    last_exec = Clock::now() - start;
  }
  return outputs;
}

PyArrayObject* as_numpy(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

// A field of a structured array can be misaligned, or lie a fraction of an element apart.
bool has_whole_strides(PyArrayObject* array) {
  const npy_intp size = PyArray_ITEMSIZE(array);
  const auto is_whole = [&](npy_intp stride) { return (stride & (size - 1)) == 0; };
  return PyArray_ISALIGNED(array) &&
         std::all_of(PyArray_STRIDES(array), PyArray_STRIDES(array) + PyArray_NDIM(array),
                     is_whole);
}

ConstTensorND tensor_of(PyArrayObject* array) {
  const auto type = std::ranges::find(kNumpyTypes, PyArray_TYPE(array));
  if (type == kNumpyTypes.end() || !PyArray_ISNOTSWAPPED(array)) {
    throw nb::type_error("ladnn does not take this element type");
  }
  TensorLayout layout;
  check_rank(layout.ndim = PyArray_NDIM(array));
  layout.dtype = static_cast<DType>(type - kNumpyTypes.begin());
  for (int i = 0; i < layout.ndim; ++i) {
    layout.shape[i] = PyArray_DIM(array, i);
    layout.stride[i] = PyArray_STRIDE(array, i) / PyArray_ITEMSIZE(array);
  }
  return {PyArray_DATA(array), layout};
}

Allocation allocate_numpy(const TensorLayout& layout) {
  nb::object array = checked(
      PyArray_SimpleNew(layout.ndim, layout.shape, kNumpyTypes[static_cast<int>(layout.dtype)]));
  void* pointer = PyArray_DATA(as_numpy(array));
  return {std::move(array), pointer};
}

// PyTorch's shapes are a subclass of tuple, which `nb::tuple` admits.
Indices indices_of(nb::handle values) {
  const auto tuple = nb::cast<nb::tuple>(values);
  check_rank(tuple.size());
  Indices indices;
  for (const nb::handle value : tuple) indices.push_back(nb::cast<int64_t>(value));
  return indices;
}

nb::object tuple_of(const int64_t* values, int count) {
  nb::object tuple = checked(PyTuple_New(count));
  for (int i = 0; i < count; ++i) {
    PyTuple_SetItem(tuple.ptr(), i, nb::int_(values[i]).release().ptr());
  }
  return tuple;
}

}  // namespace

InlineList<double, 8> params_of(const nb::tuple& params) {
  InlineList<double, 8> values;
  for (const nb::handle param : params) values.push_back(nb::cast<double>(param));
  return values;
}

Inputs inputs_of(const nb::list& descriptions) {
  Inputs inputs;
  for (const nb::handle item : descriptions) {
    const auto fields = nb::cast<nb::tuple>(item);
    const Indices shape = indices_of(fields[1]), strides = indices_of(fields[2]);
    const TensorLayout layout(std::span<const int64_t>(shape), std::span<const int64_t>(strides),
                              static_cast<DType>(nb::cast<int>(fields[3])));
    inputs.push_back({pointer_from(nb::cast<uintptr_t>(fields[0])), layout});
  }
  return inputs;
}

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

nb::tuple run_numpy(std::string_view name, const nb::tuple& params, const nb::tuple& arrays) {
  Inputs inputs;
  InlineList<nb::object, Signature::kMaxInputs> copies;
  for (nb::handle array : arrays) {
    if (!PyArray_Check(array.ptr())) throw nb::type_error("expected a NumPy array");
    if (!has_whole_strides(as_numpy(array))) {
      copies.push_back(checked(PyArray_NewCopy(as_numpy(array), NPY_CORDER)));
      array = copies[copies.size() - 1];
    }
    inputs.push_back(tensor_of(as_numpy(array)));
  }
  nb::tuple outputs = run(name, params, {}, inputs, allocate_numpy);
  // NumPy's own functions give a scalar where there is no axis.
  for (size_t i = 0; i < outputs.size(); ++i) {
    const nb::handle output = PyTuple_GetItem(outputs.ptr(), static_cast<Py_ssize_t>(i));
    if (output.is_none() || PyArray_NDIM(as_numpy(output)) > 0) continue;
    nb::object scalar = checked(PyArray_ToScalar(PyArray_DATA(as_numpy(output)), as_numpy(output)));
    PyTuple_SetItem(outputs.ptr(), static_cast<Py_ssize_t>(i), scalar.release().ptr());
  }
  return outputs;
}

nb::tuple run_described(std::string_view name, const nb::tuple& params,
                        const nb::list& descriptions, int device, uintptr_t stream,
                        const nb::callable& allocate) {
  const auto allocate_in_python = [&](const TensorLayout& layout) {
    const auto made = nb::cast<nb::tuple>(allocate(tuple_of(layout.shape, layout.ndim),
                                                   tuple_of(layout.stride, layout.ndim),
                                                   static_cast<int>(layout.dtype)));
    return Allocation{made[0], pointer_from(nb::cast<uintptr_t>(made[1]))};
  };
  return run(name, params, {device, pointer_from(stream)}, inputs_of(descriptions),
             allocate_in_python);
}

double last_exec_seconds() { return std::chrono::duration<double>(last_exec).count(); }

}  // namespace ladnn::python
