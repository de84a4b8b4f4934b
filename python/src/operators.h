// The operators that Python can name, with their `Param` as a list of numbers.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <variant>
#include <vector>

#include "ladnn/operator.h"

namespace ladnn::python {

/// A value for each of an operator's `fields`. Flags are 0 or 1, enumerators are their index, and
/// NaN stands for an absent value.
using Params = std::span<const double>;

struct Field {
  const char* name;
  /// As PyTorch's schemas spell it.
  const char* type;
  /// The default.
  std::variant<std::monostate, bool, int, double> value;
};

struct OperatorKind {
  std::string_view name;
  std::vector<Field> fields;
  /// Throws `Error` for values that no element type allows.
  std::function<Signature(Params)> signature;
  std::function<std::unique_ptr<OperatorBase>(Handle&, Params)> create;
};

std::span<const OperatorKind> operator_kinds();

/// Throws `std::invalid_argument` for an unknown name.
const OperatorKind& operator_kind(std::string_view name);

}  // namespace ladnn::python
