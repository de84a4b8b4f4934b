#include "common/widened.h"

#include "common/backend.h"
#include "common/half.h"

namespace ladnn {
namespace {

bool is_info(const Argument& output) { return output.name == kInfoArgument.name; }

bool holds_halves(const Matrices<void>& operand) {
  return operand.storage != Storage::Native && operand.rows * operand.cols > 0;
}

}  // namespace

HalfResults HalfResults::of(const Problem& problem) {
  HalfResults results{{problem.output(0).storage}, {}};
  if (results.format.storage == Storage::Native) return results;
  for (size_t i = 0; i < problem.signature->outputs.size(); ++i) {
    const Argument& argument = problem.signature->outputs[i];
    const Matrices<void> output = problem.output(i);
    if (is_info(argument)) break;
    results.outputs[i] = {output.data, output.rows * output.cols,
                          argument.element == Element::Int32, argument.may_be_infinite,
                          argument.first_when_failed};
  }
  return results;
}

Widened::Widened(const Problem& narrow, WorkspaceBundle& bundle) : narrow_(narrow), wide_(narrow) {
  for (Operand& operand : wide_.operands) {
    Matrices<void>& view = operand.matrices;
    if (holds_halves(view)) {
      const Batch distinct = view.batch.distinct();
      float* data = bundle.take<float>(distinct.size(), view.rows, view.cols);
      const auto copy = Matrices<float>::row_major(data, view.rows, view.cols, distinct);
      operand = copy.with_batch(copy.batch.broadcast_to(view.batch));
    }
    view.storage = Storage::Native;
  }
  if (is_info(*(narrow.signature->outputs.end() - 1))) {
    auto* spare = bundle.take<int32_t>(narrow.batch_size());
    info_ = narrow.info() ? narrow.info() : spare;
    (wide_.operands.end() - 1)->matrices.data = info_;
  }
  wide_.collapse_batch();
}

void Widened::load() const {
  for (size_t i = 0; i < narrow_.nr_inputs; ++i) {
    if (!holds_halves(narrow_.operands[i].matrices)) continue;
    const auto input = narrow_.input<uint16_t>(i);
    narrow_.backend->widen(input.with_batch(input.batch.distinct()),
                           static_cast<float*>(wide_.operands[i].matrices.data));
  }
}

void Widened::store() const {
  const HalfResults results = HalfResults::of(narrow_);
  const float* wide[HalfResults::kCount] = {};
  for (int i = 0; i < HalfResults::kCount; ++i) {
    if (results.outputs[i].size && !results.outputs[i].is_integer)
      wide[i] = wide_.output<float>(i).data;
  }
  narrow_.backend->narrow(wide, results, narrow_.batch_size(), info_);
}

}  // namespace ladnn
