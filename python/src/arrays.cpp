#include "arrays.h"

#include <algorithm>
#include <cmath>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

namespace ladnn::python {
namespace {

using Indices = InlineList<int64_t, TensorLayout::kMaxNdim>;

// In the order of `DType`, but for BFloat16, which other packages register with NumPy.
constexpr std::array<int, 6> kNumpyTypes{NPY_FLOAT32,    NPY_FLOAT64, NPY_COMPLEX64,
                                         NPY_COMPLEX128, NPY_INT32,   NPY_FLOAT16};

// Interned, so that looking one up neither makes nor hashes a string.
struct Names {
  static nb::handle intern(const char* name) { return PyUnicode_InternFromString(name); }
  static const Names& get() {
    static const Names names;
    return names;
  }

  nb::handle data = intern("data"), data_ptr = intern("data_ptr"), dtype = intern("dtype"),
             ptr = intern("ptr"), shape = intern("shape"), stride = intern("stride"),
             strides = intern("strides");
};

struct Allocation {
  nb::object owner = nb::none();
  void* pointer = nullptr;
};

nb::object checked(PyObject* result) {
  if (!result) throw nb::python_error();
  return nb::steal(result);
}

void* pointer_from(uintptr_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void* pointer_from(nb::handle address) { return pointer_from(nb::cast<uintptr_t>(address)); }

void check_rank(size_t ndim) {
  if (ndim <= TensorLayout::kMaxNdim) return;
  throw ArgumentError("an array must have at most 8 axes, got " + std::to_string(ndim));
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

TensorLayout words_for(size_t bytes) {
  return {{static_cast<int64_t>((bytes + 3) / 4)}, DType::Int32};
}

// An `Arrays` describes one library's inputs, and allocates outputs and workspace from it. It holds
// any copy of an input for as long as it lives.
template <class Arrays>
nb::tuple run(Arrays& library, std::string_view name, const nb::tuple& params,
              const nb::tuple& arrays, Place place) {
  Inputs inputs;
  for (const nb::handle array : arrays) inputs.push_back(library.describe(array));
  const Call call(name, params_of(params), place, inputs);
  auto outputs = nb::steal<nb::tuple>(checked(PyTuple_New(std::ssize(call.outputs()))).release());
  OutputPointers pointers;
  for (size_t i = 0; i < call.outputs().size(); ++i) {
    Allocation output;
    if (call.signature().outputs[i].used) output = library.allocate(call.outputs()[i]);
    pointers.push_back(output.pointer);
    PyTuple_SetItem(outputs.ptr(), static_cast<Py_ssize_t>(i), output.owner.release().ptr());
  }
  // A GPU's allocator hands it out again only for later work on the same stream.
  Allocation workspace;
  if (const size_t bytes = call.workspace_in_bytes()) workspace = library.workspace(bytes);
  {
    const nb::gil_scoped_release unlocked;
    call.exec(pointers, workspace.pointer);
  }
  return outputs;
}

PyArrayObject* as_numpy(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

// What NumPy and CuPy share: their types, and strides in bytes.
class NumpyLike {
 protected:
  /// Empty for a view that is misaligned, or whose elements lie a fraction of one apart.
  /// Unless it is known to be `aligned`, it must start at a multiple of the element's size.
  std::optional<ConstTensorND> tensor_of(void* data, std::span<const int64_t> shape,
                                         std::span<const int64_t> strides, PyArray_Descr* type,
                                         bool aligned) {
    TensorLayout layout;
    layout.ndim = static_cast<int>(shape.size());
    layout.dtype = dtype_of(type);
    const auto size = static_cast<int64_t>(size_in_bytes(layout.dtype));
    int64_t offsets = aligned ? 0 : reinterpret_cast<intptr_t>(data);
    for (int i = 0; i < layout.ndim; ++i) {
      layout.shape[i] = shape[i];
      layout.stride[i] = strides[i] / size;
      offsets |= strides[i];
    }
    if (offsets & (size - 1)) return {};
    return ConstTensorND{data, layout};
  }

  nb::handle keep(const nb::object& copy) {
    copies_.push_back(copy);
    return copy;
  }

  int number_of(DType dtype) const {
    return dtype == DType::BFloat16 ? bfloat16_ : kNumpyTypes[static_cast<int>(dtype)];
  }

 private:
  DType dtype_of(PyArray_Descr* type) {
    if (PyArray_ISNBO(type->byteorder)) {
      const auto known = std::ranges::find(kNumpyTypes, type->type_num);
      if (known != kNumpyTypes.end()) return static_cast<DType>(known - kNumpyTypes.begin());
      const nb::handle scalar(reinterpret_cast<PyObject*>(type->typeobj));
      if (scalar.attr("__name__").equal(nb::str("bfloat16"))) {
        bfloat16_ = type->type_num;
        return DType::BFloat16;
      }
    }
    throw nb::type_error("ladnn does not take this element type");
  }

  InlineList<nb::object, Signature::kMaxInputs> copies_;
  int bfloat16_ = NPY_NOTYPE;
};

class NumpyArrays : NumpyLike {
 public:
  ConstTensorND describe(nb::handle array) {
    if (!PyArray_Check(array.ptr())) throw nb::type_error("expected a NumPy array");
    if (const auto tensor = view(as_numpy(array))) return *tensor;
    return view(as_numpy(keep(checked(PyArray_NewCopy(as_numpy(array), NPY_CORDER))))).value();
  }

  Allocation allocate(const TensorLayout& layout) const {
    nb::object array =
        checked(PyArray_SimpleNew(layout.ndim, layout.shape, number_of(layout.dtype)));
    void* pointer = PyArray_DATA(as_numpy(array));
    return {std::move(array), pointer};
  }

  Allocation workspace(size_t bytes) const { return allocate(words_for(bytes)); }

 private:
  std::optional<ConstTensorND> view(PyArrayObject* array) {
    const size_t ndim = PyArray_NDIM(array);
    check_rank(ndim);
    return tensor_of(PyArray_DATA(array), {PyArray_DIMS(array), ndim},
                     {PyArray_STRIDES(array), ndim}, PyArray_DESCR(array),
                     PyArray_ISALIGNED(array));
  }
};

class CupyArrays : NumpyLike {
 public:
  explicit CupyArrays(const nb::tuple& tools) : ndarray_(tools[0]), alloc_(tools[1]) {}

  ConstTensorND describe(nb::handle array) {
    if (const auto tensor = view(array)) return *tensor;
    return view(keep(array.attr("copy")())).value();
  }

  Allocation allocate(const TensorLayout& layout) const {
    const nb::object type =
        checked(reinterpret_cast<PyObject*>(PyArray_DescrFromType(number_of(layout.dtype))));
    nb::object array = ndarray_(tuple_of(layout.shape, layout.ndim), type);
    void* pointer = data_of(array);
    return {std::move(array), pointer};
  }

  Allocation workspace(size_t bytes) const {
    nb::object memory = alloc_(bytes);
    void* pointer = pointer_from(memory.attr(names_.ptr));
    return {std::move(memory), pointer};
  }

 private:
  void* data_of(nb::handle array) const {
    return pointer_from(array.attr(names_.data).attr(names_.ptr));
  }

  std::optional<ConstTensorND> view(nb::handle array) {
    const nb::object type = array.attr(names_.dtype);
    if (!PyArray_DescrCheck(type.ptr())) throw nb::type_error("expected a CuPy array");
    return tensor_of(data_of(array), indices_of(array.attr(names_.shape)),
                     indices_of(array.attr(names_.strides)),
                     reinterpret_cast<PyArray_Descr*>(type.ptr()), false);
  }

  const Names& names_ = Names::get();
  nb::handle ndarray_, alloc_;
};

class TorchArrays {
 public:
  TorchArrays(const nb::tuple& tools, Place place)
      : tools_(tools), dtypes_(nb::cast<nb::tuple>(tools[0])), place_(place) {}
  TorchArrays(const TorchArrays&) = delete;
  TorchArrays& operator=(const TorchArrays&) = delete;
  ~TorchArrays() {
    if (!workspace_) return;
    PyObject* free = PyTuple_GetItem(tools_.ptr(), 3);
    const nb::object result =
        nb::steal(PyObject_CallFunctionObjArgs(free, workspace_.ptr(), nullptr));
    if (!result) PyErr_WriteUnraisable(free);
  }

  ConstTensorND describe(nb::handle tensor) const {
    const Indices shape = indices_of(tensor.attr(names_.shape)),
                  strides = indices_of(tensor.attr(names_.stride)());
    return {data_of(tensor), TensorLayout(std::span<const int64_t>(shape),
                                          std::span<const int64_t>(strides), dtype_of(tensor))};
  }

  Allocation allocate(const TensorLayout& layout) const {
    nb::object tensor =
        tools_[1](tuple_of(layout.shape, layout.ndim), tuple_of(layout.stride, layout.ndim),
                  dtypes_[static_cast<size_t>(layout.dtype)]);
    void* pointer = data_of(tensor);
    return {std::move(tensor), pointer};
  }

  Allocation workspace(size_t bytes) {
    if (place_.device == Place::kHost) return allocate(words_for(bytes));
    workspace_ = tools_[2](bytes, reinterpret_cast<uintptr_t>(place_.stream));
    return {.pointer = pointer_from(workspace_)};
  }

 private:
  void* data_of(nb::handle tensor) const { return pointer_from(tensor.attr(names_.data_ptr)()); }

  DType dtype_of(nb::handle tensor) const {
    const nb::object type = tensor.attr(names_.dtype);
    for (size_t i = 0; i < dtypes_.size(); ++i) {
      if (type.is(dtypes_[i])) return static_cast<DType>(i);
    }
    throw nb::type_error((std::string("ladnn does not take ") + nb::str(type).c_str()).c_str());
  }

  const Names& names_ = Names::get();
  const nb::tuple& tools_;
  nb::tuple dtypes_;
  Place place_;
  nb::object workspace_;
};

}  // namespace

InlineList<double, 8> params_of(const nb::tuple& params) {
  InlineList<double, 8> values;
  for (const nb::handle param : params) {
    const double value = param.is_none() ? NAN : nb::cast<double>(param);
    if (std::isnan(value) && !param.is_none()) throw ArgumentError("an option must not be NaN");
    values.push_back(value);
  }
  return values;
}

Inputs inputs_of(const nb::list& descriptions) {
  Inputs inputs;
  for (const nb::handle item : descriptions) {
    const auto fields = nb::cast<nb::tuple>(item);
    const Indices shape = indices_of(fields[0]);
    inputs.push_back({nullptr, TensorLayout(std::span<const int64_t>(shape),
                                            static_cast<DType>(nb::cast<int>(fields[1])))});
  }
  return inputs;
}

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

nb::tuple run_numpy(std::string_view name, const nb::tuple& params, const nb::tuple& arrays) {
  NumpyArrays library;
  nb::tuple outputs = run(library, name, params, arrays, {});
  // NumPy's own functions give a scalar where there is no axis.
  for (size_t i = 0; i < outputs.size(); ++i) {
    const nb::handle output = PyTuple_GetItem(outputs.ptr(), static_cast<Py_ssize_t>(i));
    if (output.is_none() || PyArray_NDIM(as_numpy(output)) > 0) continue;
    nb::object scalar = checked(PyArray_ToScalar(PyArray_DATA(as_numpy(output)), as_numpy(output)));
    PyTuple_SetItem(outputs.ptr(), static_cast<Py_ssize_t>(i), scalar.release().ptr());
  }
  return outputs;
}

nb::tuple run_cupy(std::string_view name, const nb::tuple& params, const nb::tuple& arrays,
                   int device, uintptr_t stream, const nb::tuple& tools) {
  CupyArrays library(tools);
  return run(library, name, params, arrays, {device, pointer_from(stream)});
}

nb::tuple run_torch(std::string_view name, const nb::tuple& params, const nb::tuple& tensors,
                    int device, uintptr_t stream, const nb::tuple& tools) {
  const Place place{device, pointer_from(stream)};
  TorchArrays library(tools, place);
  return run(library, name, params, tensors, place);
}

}  // namespace ladnn::python
