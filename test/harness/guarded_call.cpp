#include "harness/guarded_call.h"

#include <algorithm>

namespace ladnn::test {
namespace {

constexpr size_t kGuardBytes = 1024;
// Reads as NaN, so that a read out of bounds shows in the results too.
constexpr unsigned char kGuard = 0xff;

}  // namespace

std::vector<TensorLayout> with_outputs(const OperatorBase& opr, std::vector<TensorLayout> inputs) {
  std::vector<TensorLayout> outputs(opr.get_signature().outputs.size());
  opr.deduce_layout(inputs, outputs);
  inputs.insert(inputs.end(), outputs.begin(), outputs.end());
  return inputs;
}

GuardedCall::GuardedCall(Device& device, const OperatorBase& opr, const HostTensors& inputs,
                         const CallOptions& options)
    : device_(device), opr_(opr), options_(options) {
  const std::vector<TensorLayout> layouts = with_outputs(opr, layouts_of(inputs));
  for (const TensorLayout& layout : layouts) {
    const size_t bytes = layout.span().dist_byte();
    slots_.push_back(
        {layout, reserve(bytes, options.tensor_offset * size_in_bytes(layout.dtype)), bytes});
  }
  const size_t scratch =
      options.workspace_in_bytes ? options.workspace_in_bytes : opr.get_workspace_in_bytes(layouts);
  image_.assign(reserve(scratch, options.workspace_offset), kGuard);
  memory_ = device.memory(end_ + kGuardBytes);
  arguments_.workspace = {scratch ? memory_ + image_.size() : nullptr, scratch};

  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    void* pointer = slot.bytes ? memory_ + slot.start - slot.layout.span().low_byte : nullptr;
    if (i < inputs.size()) {
      std::ranges::copy(inputs[i].bytes(), image_.data() + slot.start);
      arguments_.inputs.emplace_back(pointer, slot.layout);
    } else {
      std::fill_n(image_.data() + slot.start, slot.bytes, options.garbage);
      arguments_.outputs.push_back({pointer, slot.layout});
    }
  }
  if (options.null_info) arguments_.outputs.back().ptr = nullptr;
}

size_t GuardedCall::reserve(size_t bytes, size_t offset) {
  const size_t start = (end_ + kGuardBytes + 255) / 256 * 256 + offset;
  end_ = start + bytes;
  return start;
}

HostTensors GuardedCall::run() {
  upload();
  device_.exec(opr_, arguments_);
  return download();
}

HostTensors GuardedCall::run_as_graph() {
  upload_identities();
  device_.handle().prepare();
  const auto replay = device_.stream().capture([&] { device_.exec(opr_, arguments_); });
  upload();
  replay();
  return download();
}

void GuardedCall::upload() const {
  device_.fill(memory_ + image_.size(), options_.garbage, arguments_.workspace.size);
  device_.fill(memory_ + end_, kGuard, kGuardBytes);
  device_.copy(memory_, image_.data(), image_.size());
}

void GuardedCall::upload_identities() const {
  const Slot& slot = slots_[0];
  HostTensor identities(slot.layout);
  const int64_t* sides = slot.layout.shape + slot.layout.ndim - 2;
  const Matrix identity = Matrix::identity(sides[0], sides[1]);
  for (int64_t i = 0; i < batch_size(slot.layout, 2); ++i) {
    write_matrix(identities.view(), 2, i, identity);
  }
  if (slot.bytes) device_.copy(memory_ + slot.start, identities.bytes().data(), slot.bytes);
}

HostTensors GuardedCall::download() const {
  std::vector<unsigned char> now(image_.size()), tail(kGuardBytes);
  device_.copy(now.data(), memory_, now.size());
  device_.copy(tail.data(), memory_ + end_, tail.size());
  if (tail != std::vector(kGuardBytes, kGuard)) {
    throw std::runtime_error("it wrote past the end of the workspace");
  }
  HostTensors outputs;
  for (size_t i = arguments_.inputs.size(); i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    std::copy_n(now.data() + slot.start, slot.bytes,
                outputs.emplace_back(slot.layout).bytes().data());
    std::fill_n(now.data() + slot.start, slot.bytes, options_.garbage);
  }
  if (now != image_) fail_on_stray_write(now);
  return outputs;
}

void GuardedCall::fail_on_stray_write(std::span<const unsigned char> now) const {
  const auto at = static_cast<size_t>(std::ranges::mismatch(now, image_).in1 - now.begin());
  const Signature signature = opr_.get_signature();
  const size_t inputs = signature.inputs.size();
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    if (at >= slot.start + slot.bytes + kGuardBytes / 2) continue;
    const std::string name((i < inputs ? signature.inputs[i] : signature.outputs[i - inputs]).name);
    const bool inside = slot.start <= at && at < slot.start + slot.bytes;
    throw std::runtime_error((inside ? "it changed its input " : "it wrote outside ") + name +
                             ", at byte " + std::to_string(static_cast<int64_t>(at - slot.start)));
  }
  throw std::runtime_error("it wrote before the start of the workspace");
}

}  // namespace ladnn::test
