// One call of any operator, in two steps: between them the caller allocates.
#pragma once

#include "handles.h"
#include "operators.h"

namespace ladnn::python {

using Inputs = InlineList<ConstTensorND, Signature::kMaxInputs>;
using OutputPointers = InlineList<void*, Signature::kMaxOutputs>;

/// A parameter is out of range, or the inputs break the operator's shape rule.
class ArgumentError : public Error {
 public:
  using Error::Error;
};

/// The result of `check`, whose every `Error` is the caller's fault.
template <class Check>
auto checking_arguments(const Check& check) {
  try {
    return check();
  } catch (const Error& error) {
    throw ArgumentError(error.what());
  }
}

/// The host time of the C++ `exec` within the latest call that ended, on any thread.
double last_exec_seconds();

class Call {
 public:
  /// Deduces the outputs and sizes the workspace. The inputs' pointers are not read until `exec`.
  Call(std::string_view name, Params params, Place place, const Inputs& inputs,
       size_t workspace_limit = SIZE_MAX);

  const Signature& signature() const { return signature_; }
  std::span<const TensorLayout> outputs() const {
    return std::span(layouts_).subspan(inputs_.size());
  }
  size_t workspace_in_bytes() const { return workspace_in_bytes_; }
  bool is_capturable() const;

  void exec(const OutputPointers& pointers, void* workspace) const;

 private:
  HandleLease handle_;
  std::unique_ptr<OperatorBase> opr_;
  Signature signature_;
  const Inputs& inputs_;
  InlineList<TensorLayout, Signature::kMaxInputs + Signature::kMaxOutputs> layouts_;
  size_t workspace_in_bytes_ = 0;
};

}  // namespace ladnn::python
