#pragma once

#include <array>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "ladnn/tensor.h"

namespace ladnn {

/// A list with inline storage, so that describing a call allocates nothing.
template <class T, size_t Capacity>
class InlineList {
 public:
  constexpr InlineList() = default;
  constexpr InlineList(std::initializer_list<T> items) {
    for (const T& item : items) push_back(item);
  }
  constexpr void push_back(const T& item) { items_.at(size_++) = item; }
  constexpr size_t size() const { return size_; }
  constexpr const T* begin() const { return items_.data(); }
  constexpr const T* end() const { return begin() + size_; }
  constexpr T* begin() { return items_.data(); }
  constexpr T* end() { return begin() + size_; }
  constexpr const T& operator[](size_t i) const { return items_[i]; }
  constexpr T& operator[](size_t i) { return items_[i]; }

 private:
  std::array<T, Capacity> items_{};
  size_t size_ = 0;
};

/// How an argument's type follows from the operator's floating type.
enum class Element { Floating, Real, Int32 };

/// One input or output of an operator.
struct Argument {
  std::string_view name;
  /// A lower-case letter for each axis after the batch: "mn" is a matrix, "" a scalar.
  std::string_view axes;
  Element element = Element::Floating;
  /// An unused output has shape {0}. An unused input keeps its shape but is never read.
  bool used = true;
  /// Inputs: whether the call has nothing to compute when this one is empty.
  bool empties_call = true;
  /// Outputs: whether such a call gives the identity (1 for a scalar) rather than zeros.
  bool identity_when_empty = false;
  /// Floating outputs: whether Inf is an answer, rather than `kInfoOverflow`.
  bool may_be_infinite = false;
  /// Int32 outputs: a failed matrix's entries count up from this.
  int32_t first_when_failed = 1;
};

inline constexpr Argument kInfoArgument{.name = "info", .axes = "", .element = Element::Int32};

/// An operator's shape rule. The inputs bind the letters; their batch axes broadcast.
struct LADNN_API Signature {
  static constexpr size_t kMaxInputs = 3, kMaxOutputs = 4;

  /// result = min(left, right)
  struct Minimum {
    char result = 0, left = 0, right = 0;
  };
  /// larger >= smaller
  struct AtLeast {
    char larger = 0, smaller = 0;
  };
  /// A size that the `Param` gives, and what to call it in an error.
  struct Fixed {
    char letter = 0;
    int64_t size = 0;
    std::string_view meaning = {};
  };

  std::string_view name;
  InlineList<Argument, kMaxInputs> inputs;
  InlineList<Argument, kMaxOutputs> outputs;
  InlineList<Minimum, 1> derived = {};
  InlineList<AtLeast, 2> constraints = {};
  InlineList<Fixed, 2> fixed = {};

  /// Fills in the contiguous outputs; throws `Error` if the inputs break the rule.
  void deduce_layout(std::span<const TensorLayout> input_layouts,
                     std::span<TensorLayout> output_layouts) const;
  /// Such as `(m,n) -> (m,k),(k),(k,n),() with k = min(m,n)`; an unused output is `-`.
  std::string to_string() const;
};

}  // namespace ladnn
