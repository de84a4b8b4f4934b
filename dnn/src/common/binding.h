#pragma once

#include "common/matrices.h"

namespace ladnn {

/// The sizes and the batch shape that a call's inputs give to the letters of a signature.
class Binding {
 public:
  using Inputs = std::span<const TensorLayout* const>;

  /// Throws `Error` if the inputs break the rule.
  Binding(const Signature& signature, Inputs inputs);

  TensorLayout output(const Argument& argument) const;
  /// Whether `given` is contiguous, with the shape and type of that output.
  bool matches(const Argument& argument, const TensorLayout& given) const;

 private:
  int64_t size(char axis) const { return sizes_.at(axis - 'a'); }
  int output_ndim(const Argument& argument) const;
  int64_t output_size(const Argument& argument, int axis) const;

  template <class... Rule>
  [[noreturn]] void reject(size_t i, const Rule&... rule) const;
  std::string describe_inputs(size_t count) const;
  void check_type_and_rank(size_t i) const;
  void bind_axes(size_t i);
  void broadcast_batch(size_t i);
  void check_constraint(const Signature::AtLeast& rule) const;

  const Signature& signature_;
  Inputs inputs_;
  std::array<int64_t, 26> sizes_;
  std::array<int64_t, Batch::kMaxNdim> batch_;  // aligned to the right
  int batch_ndim_ = 0;
};

}  // namespace ladnn
