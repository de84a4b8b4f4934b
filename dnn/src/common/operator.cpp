// The path of every public call: check the arguments, plan, settle empty tensors, run.
#include "ladnn/operator.h"

#include <numeric>

#include "common/backend.h"
#include "common/binding.h"
#include "common/check.h"
#include "common/overlap.h"
#include "common/plan.h"

namespace ladnn {
namespace {

using Layouts = std::span<const TensorLayout>;

// Where a call's layouts lie. Copies of them would cost a small call a tenth of its time.
class LayoutList {
 public:
  LayoutList(Layouts layouts) : size_(layouts.size()) {
    for (size_t i = 0; i < std::min(size_, items_.size()); ++i) items_[i] = &layouts[i];
  }
  LayoutList(std::span<const ConstTensorND> inputs, std::span<const TensorND> outputs) {
    for (const ConstTensorND& input : inputs) items_.at(size_++) = &input.layout;
    for (const TensorND& output : outputs) items_.at(size_++) = &output.layout;
  }

  size_t size() const { return size_; }
  const TensorLayout& operator[](size_t i) const { return *items_[i]; }
  Binding::Inputs first(size_t count) const { return {items_.data(), count}; }

 private:
  std::array<const TensorLayout*, Problem::kMaxOperands> items_{};
  size_t size_ = 0;
};

// Fills in an operand where it lies, since copying fields that were just written stalls.
void describe_operand(const Argument& argument, const TensorLayout& layout,
                      std::span<const int64_t> batch_shape, bool is_lone, Operand& operand) {
  Matrices<void>& matrices = operand.matrices;
  Batch& batch = matrices.batch;
  operand.element_size = size_in_bytes(layout.dtype);
  matrices.storage = storage_of(layout.dtype);
  batch.ndim = std::max(static_cast<int>(batch_shape.size()), 1);
  for (size_t i = 0; i < batch_shape.size(); ++i) batch.shape[i] = batch_shape[i];
  if (!argument.used) return;
  const int rank = static_cast<int>(argument.axes.size());
  const int last = layout.ndim - 1;
  matrices.rows = rank == 2 ? layout.shape[last - 1] : 1;
  matrices.cols = rank >= 1 ? layout.shape[last] : 1;
  // An axis of size 1 may come with any stride; give it the contiguous one.
  matrices.row_stride = matrices.rows > 1 ? layout.stride[last - 1] : matrices.cols;
  matrices.col_stride = matrices.cols > 1 ? layout.stride[last] : 1;
  for (int own = last - rank, joint = batch.ndim - 1; own >= 0; --own, --joint) {
    if (layout.shape[own] > 1) batch.stride[joint] = layout.stride[own];
  }
  if (is_lone) batch.stride[0] = matrices.rows * matrices.cols;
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
  CheckedCall(const OperatorBase& opr, const Signature& signature, const LayoutList& layouts)
      : signature_(signature), policy_(opr.execution_policy()), layouts_(layouts) {
    const size_t inputs = std::min(signature.inputs.size(), layouts.size());
    check_arity(signature, inputs, layouts.size() - inputs);
    opr.check_param_for(layouts[0].dtype);
    const Binding binding(signature, layouts.first(inputs));
    for (size_t i = inputs; i < layouts.size(); ++i) check_output(i, binding);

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

  void exec(std::span<const void* const> pointers, Workspace workspace) {
    const Plan chosen = plan(workspace.size);
    if (chosen.workspace_in_bytes && !workspace.ptr) {
      fail(problem_.name, ": workspace must not be null when ", chosen.workspace_in_bytes,
           " bytes are needed");
    }
    for (size_t i = 0; i < layouts_.size(); ++i) bind_pointer(i, pointers[i]);
    for (size_t i = problem_.nr_inputs; i < layouts_.size(); ++i) {
      check_apart(argument(i).name, pointers[i], extents_[i].bytes, i);
    }
    check_apart("workspace", workspace.ptr, chosen.workspace_in_bytes, layouts_.size());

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

  void check_output(size_t i, const Binding& binding) const {
    if (binding.matches(argument(i), layouts_[i])) return;
    fail(signature_.name, ": ", argument(i).name, " must be contiguous ",
         binding.output(argument(i)).to_string(), ", got ", layouts_[i].to_string());
  }

  void add_operands() {
    const TensorLayout& last = layouts_[layouts_.size() - 1];
    const int ndim = last.ndim - static_cast<int>(argument(layouts_.size() - 1).axes.size());
    const std::span batch_shape(last.shape, ndim);
    const int64_t count =
        std::reduce(batch_shape.begin(), batch_shape.end(), int64_t{1}, std::multiplies{});
    empty_ = count == 0;
    static constexpr Operand kBlank{};
    for (size_t i = 0; i < layouts_.size(); ++i) {
      problem_.operands.push_back(kBlank);
      describe_operand(argument(i), layouts_[i], batch_shape, count == 1, problem_.operands[i]);
      empty_ |=
          i < problem_.nr_inputs && argument(i).empties_call && layouts_[i].total_nr_elems() == 0;
    }
    if (!empty_ && ndim > 1) problem_.collapse_batch();
  }

  void bind_pointer(size_t i, const void* pointer) {
    const Argument& which = argument(i);
    const TensorLayout::Span span = layouts_[i].span();
    extents_[i] = {0, 0};
    if (!which.used || span.dist_byte() == 0) return;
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
    if (!pointer) return;
    extents_[i] = {reinterpret_cast<uintptr_t>(pointer) + span.low_byte,
                   static_cast<size_t>(span.dist_byte())};
  }

  // Against the first `others` arguments.
  void check_apart(std::string_view name, const void* start, size_t bytes, size_t others) const {
    const auto low = reinterpret_cast<uintptr_t>(start);
    for (size_t i = 0; bytes && i < others; ++i) {
      if (low - extents_[i].low >= extents_[i].bytes && extents_[i].low - low >= bytes) continue;
      const void* other = problem_.operands[i].matrices.data;
      if (other && overlaps({other, layouts_[i]}, start, bytes)) {
        fail(problem_.name, ": ", name, " must not overlap ", argument(i).name, ", got ", bytes,
             " bytes at ", start, " and ", layouts_[i].to_string(), " at ", other);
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
  const LayoutList layouts_;
  // From each tensor's lowest byte to its highest.
  struct {
    uintptr_t low;
    size_t bytes;
  } extents_[Problem::kMaxOperands];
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
  InlineList<const void*, Problem::kMaxOperands> pointers;
  for (const ConstTensorND& input : inputs) pointers.push_back(input.ptr);
  for (const TensorND& output : outputs) pointers.push_back(output.ptr);
  CheckedCall(*this, signature, {inputs, outputs}).exec(pointers, workspace);
}

}  // namespace ladnn
