#pragma once

#include "harness/checker.h"

namespace ladnn::test {

struct SweepOptions {
  /// By default the operator's name.
  std::string suite;
  /// For what is built on kernels that have sweeps of their own. The emulator and the naive backend
  /// then run each problem in one of the four types, and a large one once with the default
  /// algorithm.
  bool built_on_others = false;
};

/// Registers the tests that every operator gets: sizes, shapes, batch sizes, strides, broadcasting
/// and right-hand sides, on batches that mix every kind of matrix. `variants` lists its `Param`s.
/// The ends of a subset are lowered to fit each size.
bool register_sweeps(const std::vector<Operation>& variants, const SweepOptions& options);

template <class Opr>
bool register_sweeps(
    const std::vector<typename Opr::Param>& params = std::vector<typename Opr::Param>(1),
    const SweepOptions& options = {}) {
  std::vector<Operation> variants;
  variants.reserve(params.size());
  for (const auto& param : params) variants.push_back(Operation::of<Opr>(param));
  return register_sweeps(variants, options);
}

/// As the end of a subset, the last value at every size.
inline constexpr int64_t kLast = 1 << 20;

enum class View { Transposed, EverySecondRow, Reversed, BatchInnermost };
inline constexpr std::array kViews{View::Transposed, View::EverySecondRow, View::Reversed,
                                   View::BatchInnermost};

/// The same shape as a contiguous layout with one batch axis, laid out differently.
TensorLayout with_view(TensorLayout layout, View view);

}  // namespace ladnn::test
