#pragma once

#include "harness/checker.h"

namespace ladnn::test {

/// Registers the tests that every operator gets: sizes, shapes, batch sizes, strides, broadcasting
/// and right-hand sides, on batches that mix every kind of matrix. `variants` lists its `Param`s.
bool register_sweeps(const std::vector<Operation>& variants);

template <class Opr>
bool register_sweeps(
    const std::vector<typename Opr::Param>& params = std::vector<typename Opr::Param>(1)) {
  std::vector<Operation> variants;
  variants.reserve(params.size());
  for (const auto& param : params) variants.push_back(Operation::of<Opr>(param));
  return register_sweeps(variants);
}

enum class View { Transposed, EverySecondRow, Reversed, BatchInnermost };
inline constexpr std::array kViews{View::Transposed, View::EverySecondRow, View::Reversed,
                                   View::BatchInnermost};

/// The same shape as a contiguous layout with one batch axis, laid out differently.
TensorLayout with_view(TensorLayout layout, View view);

}  // namespace ladnn::test
