// Holds every algorithm that takes a problem to the whole contract, beside the naive backend.
//
//   Checker<Eigh>(target).set_param({.upper = true}).set_generator(Kind::Mixed).execs({{19, 8,
//   8}});
#pragma once

#include "harness/guarded_call.h"
#include "harness/suite.h"
#include "support/generator.h"

namespace ladnn::test {

/// What one algorithm gave.
struct Outcome {
  const Operation& operation;
  const AlgorithmInfo& algorithm;
  const HostTensors &inputs, &outputs;

  Item item(int64_t index = 0) const {
    return {operation, views_of(inputs), views_of(outputs), index};
  }
};

/// Those that apply and that LADNN_TEST_ALGORITHMS lets through. It notes a problem that gets none
/// for a good reason as not run, and fails the test otherwise.
std::vector<AlgorithmInfo> algorithms_to_test(const OperatorBase& opr,
                                              std::span<const TensorLayout> layouts);

bool same_bits(const HostTensors& a, const HostTensors& b);

class AnyChecker {
 public:
  using Expectation = std::function<void(const Outcome&)>;

  AnyChecker(const Target& target, const Operation& operation)
      : operation_(operation), device_(target.device), dtype_(target.dtype) {}

  AnyChecker& set_dtype(DType dtype) { return dtype_ = dtype, *this; }
  AnyChecker& set_generator(Kind kind) { return kind_ = kind, *this; }
  AnyChecker& set_workspace_limit(size_t bytes) { return workspace_limit_ = bytes, *this; }
  /// Limits the numerical checks to this many matrices, spread from the first to the last.
  AnyChecker& set_sample(int64_t most) { return sample_ = most, *this; }
  /// For very large problems: no reference, and one run of the default algorithm and of the
  /// vendor's batched ones.
  AnyChecker& set_single_run(bool single = true) { return single_run_ = single, *this; }
  /// Checks the default algorithm and these, and no others.
  AnyChecker& set_others(std::vector<std::string> names) {
    return others_ = std::move(names), *this;
  }
  /// Also passes each algorithm's outcome to `expectation`.
  AnyChecker& set_expectation(Expectation expectation) {
    return expectation_ = std::move(expectation), *this;
  }

  /// Generated inputs: contiguous with these shapes; with these layouts; as from `input_layouts`.
  AnyChecker& execs(const std::vector<std::vector<int64_t>>& shapes);
  AnyChecker& execl(std::span<const TensorLayout> layouts);
  AnyChecker& exec_sized(int64_t batch, int64_t m, int64_t n, int64_t r = 1);
  /// Given inputs: as tensors; as one matrix for each input.
  AnyChecker& exect(const HostTensors& inputs);
  AnyChecker& execm(const std::vector<Matrix>& inputs);

 protected:
  Operation operation_;

 private:
  class Trial;

  DType dtype_of(size_t input) const;
  void check(const HostTensors& inputs, std::optional<Kind> kind) const;

  Device& device_;
  DType dtype_;
  Kind kind_ = Kind::Mixed;
  size_t workspace_limit_ = SIZE_MAX;
  int64_t sample_ = INT64_MAX;
  bool single_run_ = false;
  std::optional<std::vector<std::string>> others_;
  Expectation expectation_;
};

template <class Opr>
class Checker : public AnyChecker {
 public:
  explicit Checker(const Target& target) : AnyChecker(target, Operation::of<Opr>()) {}

  Checker& set_param(const typename Opr::Param& param) {
    operation_ = Operation::of<Opr>(param);
    return *this;
  }
};

}  // namespace ladnn::test
