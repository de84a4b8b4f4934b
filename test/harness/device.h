// A backend's handle and memory, behind one interface for the host and the GPU.
#pragma once

#include <optional>

#include "harness/gpu.h"
#include "ladnn/operator.h"

namespace ladnn::test {

struct Arguments {
  std::vector<ConstTensorND> inputs;
  std::vector<TensorND> outputs;
  Workspace workspace;
};

class Device {
 public:
  explicit Device(HandleType type);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// One for each backend, kept for the whole run: handles and GPU memory are slow to make.
  static Device& shared(HandleType type);

  Handle& handle() const { return *handle_; }
  bool is_cuda() const { return stream_.has_value(); }
  const gpu::Stream& stream() const { return stream_.value(); }

  /// Aligned to 256 bytes, and valid until the next call of this function.
  unsigned char* memory(size_t bytes);
  /// In either direction, after all earlier work.
  void copy(void* target, const void* source, size_t bytes) const;
  void fill(void* target, unsigned char byte, size_t bytes) const;

  /// The Checker's own tests override this to break an operator.
  virtual void exec(const OperatorBase& opr, const Arguments& arguments) {
    opr.exec(arguments.inputs, arguments.outputs, arguments.workspace);
  }

 private:
  std::optional<gpu::Stream> stream_;
  std::unique_ptr<Handle> handle_;
  std::shared_ptr<void> memory_;
  size_t capacity_ = 0;
};

}  // namespace ladnn::test
