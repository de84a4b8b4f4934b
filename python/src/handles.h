// Handles for callers that come from any thread.
#pragma once

#include "ladnn/handle.h"

namespace ladnn::python {

/// Where a call runs.
struct Place {
  static constexpr int kHost = -1;
  /// A CUDA ordinal, or `kHost`.
  int device = kHost;
  void* stream = nullptr;
};

/// The sole use of a handle.
class HandleLease {
 public:
  explicit HandleLease(int device);
  HandleLease(const HandleLease&) = delete;
  HandleLease& operator=(const HandleLease&) = delete;
  ~HandleLease();

  Handle& operator*() const { return *handle_; }
  Handle* operator->() const { return handle_; }

 private:
  int device_;
  Handle* handle_;
};

/// If `stream` is capturing a graph, one that is not; otherwise `stream` itself.
void* stream_outside_capture(void* stream);

}  // namespace ladnn::python
