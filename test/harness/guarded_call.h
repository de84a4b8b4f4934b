// One call of an operator on a device, with guard bytes around every argument.
#pragma once

#include "harness/device.h"
#include "support/host_tensor.h"

namespace ladnn::test {

/// The inputs' layouts, then the deduced outputs'.
std::vector<TensorLayout> with_outputs(const OperatorBase& opr, std::vector<TensorLayout> inputs);

struct CallOptions {
  /// What outputs and workspace hold beforehand. 0xff reads as NaN.
  unsigned char garbage = 0xff;
  /// Bytes, and elements, past an address that is a multiple of 256.
  size_t workspace_offset = 1, tensor_offset = 0;
  bool null_info = false;
  /// If not 0, the workspace's size in place of what the operator asks for.
  size_t workspace_in_bytes = 0;
};

/// It uses the device's one block of memory, so a device serves one call at a time.
class GuardedCall {
 public:
  GuardedCall(Device& device, const OperatorBase& opr, const HostTensors& inputs,
              const CallOptions& options = {});

  const Arguments& arguments() const { return arguments_; }

  /// Uploads, executes and downloads.
  HostTensors run();
  /// The same, as the replay of a graph that was captured while the inputs held identities.
  HostTensors run_as_graph();

  /// Writes the inputs, the garbage and the guards.
  void upload() const;
  /// Returns the outputs. Throws if the call wrote to anything but them and the workspace.
  HostTensors download() const;

 private:
  struct Slot {
    TensorLayout layout;
    size_t start, bytes;
  };

  size_t reserve(size_t bytes, size_t offset);
  void upload_identities() const;
  [[noreturn]] void fail_on_stray_write(std::span<const unsigned char> now) const;

  Device& device_;
  const OperatorBase& opr_;
  CallOptions options_;
  std::vector<Slot> slots_;
  size_t end_ = 0;
  /// All that lies before the workspace.
  std::vector<unsigned char> image_;
  unsigned char* memory_ = nullptr;
  Arguments arguments_;
};

}  // namespace ladnn::test
