// Evaluates an operator's shape rule on concrete layouts.
#include "ladnn/signature.h"

#include <algorithm>

#include "common/binding.h"
#include "common/check.h"

namespace ladnn {
namespace {

DType dtype_of(Element element, DType floating) {
  if (element == Element::Int32) return DType::Int32;
  return element == Element::Real ? real_dtype(floating) : floating;
}

std::string listed(std::string_view axes) {
  std::string text;
  for (const char axis : axes) (text += text.empty() ? "" : ",") += axis;
  return text;
}

}  // namespace

Binding::Binding(const Signature& signature, Inputs inputs)
    : signature_(signature), inputs_(inputs) {
  sizes_.fill(-1);
  batch_.fill(1);
  for (size_t i = 0; i < inputs.size(); ++i) {
    check_type_and_rank(i);
    bind_axes(i);
    broadcast_batch(i);
  }
  for (const auto& rule : signature.fixed) sizes_.at(rule.letter - 'a') = rule.size;
  for (const auto& rule : signature.derived) {
    sizes_.at(rule.result - 'a') = std::min(size(rule.left), size(rule.right));
  }
  for (const auto& rule : signature.constraints) check_constraint(rule);
}

TensorLayout Binding::output(const Argument& argument) const {
  const DType dtype = dtype_of(argument.element, inputs_[0]->dtype);
  int64_t shape[TensorLayout::kMaxNdim];
  const int ndim = output_ndim(argument);
  for (int i = 0; i < ndim; ++i) shape[i] = output_size(argument, i);
  try {
    return {std::span<const int64_t>(shape, ndim), dtype};
  } catch (const Error& error) {
    fail(signature_.name, ": ", argument.name, " is too large: ", error.what());
  }
}

bool Binding::matches(const Argument& argument, const TensorLayout& given) const {
  if (given.ndim != output_ndim(argument)) return false;
  if (given.dtype != dtype_of(argument.element, inputs_[0]->dtype)) return false;
  for (int i = 0; i < given.ndim; ++i) {
    if (given.shape[i] != output_size(argument, i)) return false;
  }
  if (broken_rule(given)) output(argument);  // throws, unless only an empty one's strides are odd
  return given.is_contiguous();
}

int Binding::output_ndim(const Argument& argument) const {
  return argument.used ? batch_ndim_ + static_cast<int>(argument.axes.size()) : 1;
}

int64_t Binding::output_size(const Argument& argument, int axis) const {
  if (!argument.used) return 0;
  return axis < batch_ndim_ ? batch_[Batch::kMaxNdim - batch_ndim_ + axis]
                            : size(argument.axes[axis - batch_ndim_]);
}

template <class... Rule>
void Binding::reject(size_t i, const Rule&... rule) const {
  fail(signature_.name, ": ", signature_.inputs[i].name, " ", rule..., ", got ",
       inputs_[i]->to_string());
}

std::string Binding::describe_inputs(size_t count) const {
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    const Argument& input = signature_.inputs[i];
    ((text += i ? " and " : "") += input.name) += " (...," + listed(input.axes) + ") = ";
    text += inputs_[i]->to_string();
  }
  return text;
}

void Binding::check_type_and_rank(size_t i) const {
  const Argument& argument = signature_.inputs[i];
  if (const char* rule = broken_rule(*inputs_[i])) reject(i, rule);
  if (inputs_[0]->dtype == DType::Int32) reject(i, "must have a floating type");
  const DType dtype = dtype_of(argument.element, inputs_[0]->dtype);
  if (inputs_[i]->dtype != dtype) reject(i, "must be ", to_string(dtype));
  const int batch_ndim = inputs_[i]->ndim - static_cast<int>(argument.axes.size());
  if (batch_ndim < 0) reject(i, "must have at least the axes (", listed(argument.axes), ")");
  if (batch_ndim > Batch::kMaxNdim) reject(i, "must have at most 6 batch axes");
}

void Binding::bind_axes(size_t i) {
  const std::string_view axes = signature_.inputs[i].axes;
  const int64_t* given = inputs_[i]->shape + inputs_[i]->ndim - axes.size();
  if (axes.size() == 2 && axes[0] == axes[1] && given[0] != given[1]) reject(i, "must be square");
  for (size_t j = 0; j < axes.size(); ++j) {
    int64_t& bound = sizes_.at(axes[j] - 'a');
    if (bound >= 0 && bound != given[j]) {
      reject(i, "must be (...,", listed(axes), ") with ", axes[j], " = ", bound, " to match ",
             describe_inputs(i));
    }
    bound = given[j];
  }
}

void Binding::broadcast_batch(size_t i) {
  const int ndim = inputs_[i]->ndim - static_cast<int>(signature_.inputs[i].axes.size());
  batch_ndim_ = std::max(batch_ndim_, ndim);
  for (int j = 0; j < ndim; ++j) {
    int64_t& joint = batch_[Batch::kMaxNdim - ndim + j];
    const int64_t own = inputs_[i]->shape[j];
    if (joint == 1) joint = own;
    if (own != 1 && own != joint) {
      reject(i, "must have batch axes that broadcast with ", describe_inputs(i));
    }
  }
}

void Binding::check_constraint(const Signature::AtLeast& rule) const {
  if (size(rule.larger) >= size(rule.smaller)) return;
  for (const auto& fixed : signature_.fixed) {
    if (fixed.letter != rule.smaller) continue;
    fail(signature_.name, ": ", fixed.meaning, " must be at most ", size(rule.larger), " for ",
         describe_inputs(inputs_.size()), ", got ", fixed.size);
  }
  fail(signature_.name, ": the inputs must have ", rule.larger, " >= ", rule.smaller, ", got ",
       describe_inputs(inputs_.size()));
}

void Signature::deduce_layout(std::span<const TensorLayout> input_layouts,
                              std::span<TensorLayout> output_layouts) const {
  check_arity(*this, input_layouts.size(), output_layouts.size());
  InlineList<const TensorLayout*, kMaxInputs> given;
  for (const TensorLayout& layout : input_layouts) given.push_back(&layout);
  const Binding binding(*this, given);
  for (size_t i = 0; i < outputs.size(); ++i) output_layouts[i] = binding.output(outputs[i]);
}

std::string Signature::to_string() const {
  std::string text;
  for (const Argument& input : inputs) text += "(" + listed(input.axes) + "),";
  text.replace(text.size() - 1, 1, " -> ");
  for (const Argument& output : outputs) {
    text += output.used ? "(" + listed(output.axes) + ")," : "-,";
  }
  text.pop_back();
  const char* joint = " with ";
  for (const Minimum& rule : derived) {
    text += std::string(std::exchange(joint, ", ")) + rule.result + " = min(" + rule.left + "," +
            rule.right + ")";
  }
  for (const Fixed& rule : fixed) {
    text +=
        std::string(std::exchange(joint, ", ")) + rule.letter + " = " + std::to_string(rule.size);
  }
  for (const AtLeast& rule : constraints) {
    text += std::string(std::exchange(joint, ", ")) + rule.larger + " >= " + rule.smaller;
  }
  return text;
}

}  // namespace ladnn
