// The path of every public call: check the arguments, plan, settle empty tensors, run.
#include "ladnn/operator.h"

#include "common/backend.h"
#include "common/check.h"
#include "common/overlap.h"
#include "common/plan.h"

namespace ladnn {
namespace {

using Layouts = std::span<const TensorLayout>;

Operand make_operand(const Argument& argument, const TensorLayout& layout, const Batch& batch) {
  Matrices<void> matrices{.storage = storage_of(layout.dtype), .batch = batch};
  if (argument.used) {
    const int rank = static_cast<int>(argument.axes.size());
    const int last = layout.ndim - 1;
    matrices.rows = rank == 2 ? layout.shape[last - 1] : 1;
    matrices.cols = rank >= 1 ? layout.shape[last] : 1;
    // An axis of size 1 may come with any stride; give it the contiguous one.
    matrices.row_stride = matrices.rows > 1 ? layout.stride[last - 1] : matrices.cols;
    matrices.col_stride = matrices.cols > 1 ? layout.stride[last] : 1;
    for (int own = last - rank, joint = batch.ndim - 1; own >= 0; --own, --joint) {
      if (layout.shape[own] > 1) matrices.batch.stride[joint] = layout.stride[own];
    }
    if (batch.size() == 1) matrices.batch.stride[0] = matrices.rows * matrices.cols;
  }
  return {matrices, size_in_bytes(layout.dtype)};
}

class Scope {
 public:
  explicit Scope(const Problem& problem) : backend_(*problem.backend) {
    backend_.enter(problem.name);
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() { backend_.leave(); }

 private:
  Backend& backend_;
};

}  // namespace

/// A call whose layouts and `Param` have passed every check.
class CheckedCall {
 public:
  CheckedCall(const OperatorBase& opr, const Signature& signature, Layouts layouts)
      : signature_(signature), policy_(opr.execution_policy()), layouts_(layouts) {
    const size_t inputs = std::min(signature.inputs.size(), layouts.size());
    check_arity(signature, inputs, layouts.size() - inputs);
    std::array<TensorLayout, Signature::kMaxOutputs> storage;
    const std::span deduced(storage.data(), signature.outputs.size());
    opr.check_param_for(layouts[0].dtype);
    signature.deduce_layout(layouts.first(inputs), deduced);
    for (size_t i = 0; i < deduced.size(); ++i) check_output(inputs + i, deduced[i]);

    problem_.backend = &static_cast<Backend&>(opr.handle());
    problem_.name = signature.name;
    problem_.raw_param = opr.raw_param();
    problem_.dtype = compute_dtype(layouts[0].dtype);
    problem_.storage = storage_of(layouts[0].dtype);
    problem_.signature = &signature;
    problem_.workspace_limit = policy_.workspace_limit;
    problem_.nr_inputs = inputs;
    add_operands();
  }

  AlgorithmInfo chosen_algorithm() const {
    if (empty_) return empty_algorithm();
    return describe(plan());
  }

  std::vector<AlgorithmInfo> all_algorithms() const {
    if (empty_) return {empty_algorithm()};
    std::vector<AlgorithmInfo> list;
    for (const Algorithm& algorithm : problem_.backend->algorithms(problem_.name)) {
      const Plan plan = plan_with(algorithm, problem_, policy_.required);
      if (!plan.refusal) list.push_back(describe(plan));
    }
    return list;
  }

  /// The plan of an empty call has no algorithm.
  Plan plan(size_t workspace_in_bytes = SIZE_MAX) const {
    if (empty_) return {};
    const Plan plan = choose_plan(problem_, policy_.algorithm, policy_.required);
    if (plan.refusal) fail_to_plan(problem_, policy_.algorithm, policy_.required, inputs_text());
    if (workspace_in_bytes < plan.workspace_in_bytes) {
      fail(problem_.name, ": workspace must have at least ", plan.workspace_in_bytes,
           " bytes, got ", workspace_in_bytes);
    }
    return plan;
  }

  void exec(std::span<const ConstTensorND> tensors, Workspace workspace) {
    const Plan chosen = plan(workspace.size);
    if (chosen.workspace_in_bytes && !workspace.ptr) {
      fail(problem_.name, ": workspace must not be null when ", chosen.workspace_in_bytes,
           " bytes are needed");
    }
    for (size_t i = 0; i < tensors.size(); ++i) bind_pointer(i, tensors[i].ptr);
    for (size_t i = problem_.nr_inputs; i < tensors.size(); ++i) {
      if (!problem_.operands[i].matrices.data) continue;
      check_apart(argument(i).name, tensors[i].ptr, layouts_[i].span().dist_byte(),
                  tensors.first(i));
    }
    check_apart("workspace", workspace.ptr, chosen.workspace_in_bytes, tensors);

    const Scope scope(problem_);
    if (empty_) {
      settle_empty();
    } else {
      chosen.run(problem_, workspace.ptr);
    }
  }

 private:
  static AlgorithmInfo empty_algorithm() {
    return {"empty", Attribute::CAPTURABLE | Attribute::BATCH_INVARIANT, 0};
  }
  static AlgorithmInfo describe(const Plan& plan) {
    return {plan.algorithm->name, plan.algorithm->attributes, plan.workspace_in_bytes};
  }

  const Argument& argument(size_t i) const {
    const size_t inputs = signature_.inputs.size();
    return i < inputs ? signature_.inputs[i] : signature_.outputs[i - inputs];
  }

  std::string inputs_text() const {
    std::string text;
    for (size_t i = 0; i < problem_.nr_inputs; ++i) {
      ((text += i ? ", " : "") += argument(i).name) += " " + layouts_[i].to_string();
    }
    return text;
  }

  void check_output(size_t i, const TensorLayout& wanted) const {
    const TensorLayout& given = layouts_[i];
    if (given.ndim != wanted.ndim || given.dtype != wanted.dtype ||
        !std::equal(wanted.shape, wanted.shape + wanted.ndim, given.shape) ||
        !given.is_contiguous()) {
      fail(signature_.name, ": ", argument(i).name, " must be contiguous ", wanted.to_string(),
           ", got ", given.to_string());
    }
  }

  void add_operands() {
    const TensorLayout& last = layouts_.back();
    const int ndim = last.ndim - static_cast<int>(argument(layouts_.size() - 1).axes.size());
    Batch batch{std::max(ndim, 1)};
    std::copy_n(last.shape, ndim, batch.shape);
    empty_ = batch.size() == 0;
    for (size_t i = 0; i < layouts_.size(); ++i) {
      problem_.operands.push_back(make_operand(argument(i), layouts_[i], batch));
      empty_ |=
          i < problem_.nr_inputs && argument(i).empties_call && layouts_[i].total_nr_elems() == 0;
    }
    if (!empty_) problem_.collapse_batch();
  }

  void bind_pointer(size_t i, const void* pointer) {
    const Argument& which = argument(i);
    if (!which.used || layouts_[i].total_nr_elems() == 0) return;
    if (!pointer && which.name != kInfoArgument.name) {
      fail(problem_.name, ": ", which.name, " must not be null, got a null pointer with ",
           layouts_[i].to_string());
    }
    const size_t alignment = problem_.backend->alignment(layouts_[i].dtype);
    if (reinterpret_cast<uintptr_t>(pointer) & (alignment - 1)) {
      fail(problem_.name, ": ", which.name, " must be aligned to ", alignment, " bytes, got ",
           pointer);
    }
    problem_.operands[i].matrices.data = const_cast<void*>(pointer);
  }

  void check_apart(std::string_view name, const void* start, size_t bytes,
                   std::span<const ConstTensorND> others) const {
    for (size_t i = 0; bytes && i < others.size(); ++i) {
      if (problem_.operands[i].matrices.data && overlaps(others[i], start, bytes)) {
        fail(problem_.name, ": ", name, " must not overlap ", argument(i).name, ", got ", bytes,
             " bytes at ", start, " and ", layouts_[i].to_string(), " at ", others[i].ptr);
      }
    }
  }

  void settle_empty() const {
    for (size_t i = problem_.nr_inputs; i < layouts_.size(); ++i) {
      const Matrices<void>& output = problem_.operands[i].matrices;
      if (!output.data) continue;
      problem_.backend->fill(output, layouts_[i].dtype, argument(i).identity_when_empty);
    }
  }

  const Signature& signature_;
  const ExecutionPolicy& policy_;
  Layouts layouts_;
  Problem problem_;
  bool empty_ = false;
};

void OperatorBase::deduce_layout(Layouts inputs, std::span<TensorLayout> outputs) const {
  if (!inputs.empty()) check_param_for(inputs[0].dtype);
  get_signature().deduce_layout(inputs, outputs);
}

size_t OperatorBase::get_workspace_in_bytes(Layouts layouts) const {
  return CheckedCall(*this, get_signature(), layouts).plan().workspace_in_bytes;
}

void OperatorBase::check_exec(Layouts layouts, size_t workspace_in_bytes) const {
  CheckedCall(*this, get_signature(), layouts).plan(workspace_in_bytes);
}

std::vector<AlgorithmInfo> OperatorBase::get_all_algorithms_info(Layouts layouts) const {
  return CheckedCall(*this, get_signature(), layouts).all_algorithms();
}

AlgorithmInfo OperatorBase::get_algorithm_info_heuristic(Layouts layouts) const {
  return CheckedCall(*this, get_signature(), layouts).chosen_algorithm();
}

void OperatorBase::exec(std::span<const ConstTensorND> inputs, std::span<const TensorND> outputs,
                        Workspace workspace) const {
  const Signature signature = get_signature();
  check_arity(signature, inputs.size(), outputs.size());
  InlineList<ConstTensorND, Problem::kMaxOperands> tensors;
  InlineList<TensorLayout, Problem::kMaxOperands> layouts;
  for (const ConstTensorND& input : inputs) tensors.push_back(input);
  for (const TensorND& output : outputs) tensors.push_back(output);
  for (const ConstTensorND& tensor : tensors) layouts.push_back(tensor.layout);
  CheckedCall(*this, signature, layouts).exec(tensors, workspace);
}

}  // namespace ladnn
