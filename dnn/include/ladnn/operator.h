#pragma once

#include <array>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ladnn/algorithm.h"
#include "ladnn/handle.h"
#include "ladnn/signature.h"

namespace ladnn {

/// How a matrix enters a product or a solve.
enum class Op { None, Transpose, Adjoint };

/// Positions in a sorted list of values, from 0. Both ends are included.
struct IndexRange {
  int64_t first = 0, last = 0;
};

/// Any operator, driven by spans. A span of layouts lists the inputs, then the outputs.
class LADNN_API OperatorBase {
 public:
  OperatorBase(const OperatorBase&) = delete;
  OperatorBase& operator=(const OperatorBase&) = delete;
  virtual ~OperatorBase() = default;

  Handle& handle() const { return handle_; }
  ExecutionPolicy& execution_policy() { return policy_; }
  const ExecutionPolicy& execution_policy() const { return policy_; }

  /// The shape rule under the present `Param`.
  virtual Signature get_signature() const = 0;

  void deduce_layout(std::span<const TensorLayout> inputs, std::span<TensorLayout> outputs) const;
  size_t get_workspace_in_bytes(std::span<const TensorLayout> layouts) const;
  /// Throws what `exec` would throw for these layouts and this much workspace.
  void check_exec(std::span<const TensorLayout> layouts, size_t workspace_in_bytes) const;
  void exec(std::span<const ConstTensorND> inputs, std::span<const TensorND> outputs,
            Workspace workspace) const;

  /// Every algorithm that applies and meets the policy's attributes and workspace limit.
  std::vector<AlgorithmInfo> get_all_algorithms_info(std::span<const TensorLayout> layouts) const;
  /// The algorithm that `exec` runs.
  AlgorithmInfo get_algorithm_info_heuristic(std::span<const TensorLayout> layouts) const;

 protected:
  explicit OperatorBase(Handle& handle) : handle_(handle) {}

 private:
  virtual const void* raw_param() const = 0;
  virtual void check_param_for(DType dtype) const = 0;
  friend class CheckedCall;

  Handle& handle_;
  ExecutionPolicy policy_;
};

namespace detail {

template <class T, size_t>
using Repeat = T;

template <class Opr, class ParamType, class Inputs, class Outputs>
class TypedOperator;

/// Spells out `OperatorBase`'s calls with one parameter for each input and output.
template <class Opr, class ParamType, size_t... In, size_t... Out>
class TypedOperator<Opr, ParamType, std::index_sequence<In...>, std::index_sequence<Out...>>
    : public OperatorBase {
  using LayoutRef = const TensorLayout&;

 public:
  using Param = ParamType;
  using OperatorBase::check_exec;
  using OperatorBase::deduce_layout;
  using OperatorBase::exec;
  using OperatorBase::get_algorithm_info_heuristic;
  using OperatorBase::get_all_algorithms_info;
  using OperatorBase::get_workspace_in_bytes;

  explicit TypedOperator(Handle& handle) : OperatorBase(handle) {}

  Param& param() { return param_; }
  const Param& param() const { return param_; }
  Signature get_signature() const final { return Opr::signature(param_); }

  /// Operators whose `Param` can be invalid hide this with a version that throws `Error`.
  static void check_param(const Param& /*param*/, DType /*dtype*/) {}

  /// Needs no handle and no GPU.
  static void deduce_layout(const Param& param, Repeat<LayoutRef, In>... inputs,
                            Repeat<TensorLayout&, Out>... outputs) {
    const std::array given{inputs...};
    std::array<TensorLayout, sizeof...(Out)> deduced;
    Opr::check_param(param, given[0].dtype);
    Opr::signature(param).deduce_layout(given, deduced);
    ((outputs = deduced[Out]), ...);
  }
  void deduce_layout(Repeat<LayoutRef, In>... inputs, Repeat<TensorLayout&, Out>... outputs) const {
    deduce_layout(param_, inputs..., outputs...);
  }
  size_t get_workspace_in_bytes(Repeat<LayoutRef, In>... inputs,
                                Repeat<LayoutRef, Out>... outputs) const {
    return get_workspace_in_bytes(std::array{inputs..., outputs...});
  }
  void check_exec(Repeat<LayoutRef, In>... inputs, Repeat<LayoutRef, Out>... outputs,
                  size_t workspace_in_bytes) const {
    check_exec(std::array{inputs..., outputs...}, workspace_in_bytes);
  }
  void exec(Repeat<const ConstTensorND&, In>... inputs, Repeat<const TensorND&, Out>... outputs,
            Workspace workspace) const {
    OperatorBase::exec(std::array{inputs...}, std::array{outputs...}, workspace);
  }
  std::vector<AlgorithmInfo> get_all_algorithms_info(Repeat<LayoutRef, In>... inputs,
                                                     Repeat<LayoutRef, Out>... outputs) const {
    return get_all_algorithms_info(std::array{inputs..., outputs...});
  }
  AlgorithmInfo get_algorithm_info_heuristic(Repeat<LayoutRef, In>... inputs,
                                             Repeat<LayoutRef, Out>... outputs) const {
    return get_algorithm_info_heuristic(std::array{inputs..., outputs...});
  }

 private:
  const void* raw_param() const final { return &param_; }
  void check_param_for(DType dtype) const final { Opr::check_param(param_, dtype); }

  Param param_;
};

}  // namespace detail

/// The base of operator `Opr`, which adds `kName` and `static Signature signature(const Param&)`.
template <class Opr, class Param, size_t Inputs, size_t Outputs>
using Operator = detail::TypedOperator<Opr, Param, std::make_index_sequence<Inputs>,
                                       std::make_index_sequence<Outputs>>;

struct NoParam {};

}  // namespace ladnn
