// All that the tests need of the CUDA runtime, real or emulated. Failures throw.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace ladnn::test::gpu {

/// Whether `HandleType::CUDA` is the emulator in this program.
bool is_emulated();

std::shared_ptr<void> allocate(size_t bytes);
int device_count();
int current_device();

/// It does not wait for the default stream, so work that strays there is not put in order.
class Stream {
 public:
  Stream();

  void* get() const { return stream_.get(); }
  /// Waits for the copy, and so for all earlier work.
  void copy(void* target, const void* source, size_t bytes) const;
  void fill(void* target, unsigned char byte, size_t bytes) const;
  void synchronize() const;
  /// Queues a function that runs on the host, and holds up later work until it returns.
  void call_on_host(void (*function)(void*), void* argument) const;
  /// Records what `work` queues as a graph, and returns the function that replays it here.
  std::function<void()> capture(const std::function<void()>& work) const;

 private:
  std::shared_ptr<void> stream_;
};

}  // namespace ladnn::test::gpu
