#include "call.h"

#include <atomic>
#include <chrono>

#include "workspace_sizes.h"

namespace ladnn::python {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<Clock::duration> last_exec;

}  // namespace

double last_exec_seconds() { return std::chrono::duration<double>(last_exec.load()).count(); }

Call::Call(std::string_view name, Params params, Place place, const Inputs& inputs,
           size_t workspace_limit)
    : handle_(place.device),
      opr_(operator_kind(name).create(*handle_, params)),
      signature_(checking_arguments([&] { return opr_->get_signature(); })),
      inputs_(inputs) {
  for (const ConstTensorND& input : inputs) layouts_.push_back(input.layout);
  for (size_t i = 0; i < signature_.outputs.size(); ++i) layouts_.push_back({});
  checking_arguments([&] {
    const std::span layouts(layouts_);
    opr_->deduce_layout(layouts.first(inputs.size()), layouts.subspan(inputs.size()));
  });

  // Frameworks begin a capture without notice, so vendor handles are made during it, on another
  // stream. Every algorithm that needs them also takes workspace.
  void* const planning_stream = stream_outside_capture(place.stream);
  const bool capturing = planning_stream != place.stream;
  opr_->execution_policy().required = capturing ? Attribute::CAPTURABLE : Attribute::NONE;
  opr_->execution_policy().workspace_limit = workspace_limit;
  handle_->set_stream(planning_stream);
  thread_local WorkspaceSizes sizes;
  workspace_in_bytes_ = sizes.get(*opr_, name, params, place.device, layouts_);
  if (capturing && workspace_in_bytes_ > 0) handle_->prepare();
  handle_->set_stream(place.stream);
}

bool Call::is_capturable() const {
  return contains(opr_->get_algorithm_info_heuristic(layouts_).attributes, Attribute::CAPTURABLE);
}

void Call::exec(const OutputPointers& pointers, void* workspace) const {
  InlineList<TensorND, Signature::kMaxOutputs> tensors;
  for (size_t i = 0; i < pointers.size(); ++i) tensors.push_back({pointers[i], outputs()[i]});
  const Clock::time_point start = Clock::now();
  opr_->exec(inputs_, tensors, {workspace, workspace_in_bytes_});
  last_exec.store(Clock::now() - start, std::memory_order_relaxed);
}

}  // namespace ladnn::python
