#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "ladnn/tensor.h"

namespace ladnn {

enum class HandleType { NAIVE, CPU, CUDA };

LADNN_API const char* to_string(HandleType type);

/// A backend on one device. It creates operators and must outlive them. One thread uses a handle
/// at a time; different handles run concurrently.
class LADNN_API Handle {
 public:
  /// Runs `task(0)` to `task(tasks - 1)`, possibly at once, and returns when all have ended.
  using ParallelFor = std::function<void(int tasks, const std::function<void(int)>& task)>;
  using InfoCallback = std::function<void(std::span<const int32_t>)>;

  static constexpr int kCurrentDevice = -1;

  /// Whether this build and this machine can run the backend.
  static bool is_available(HandleType type);
  static std::unique_ptr<Handle> make(HandleType type, int device = kCurrentDevice);

  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  virtual ~Handle() = default;

  virtual HandleType type() const = 0;

  template <class Opr>
  std::unique_ptr<Opr> create_operator() {
    return std::make_unique<Opr>(*this);
  }

  /// The `cudaStream_t` for later calls. Cheap, and safe while earlier work runs. Host backends
  /// ignore it.
  virtual void set_stream(void* /*cuda_stream*/) {}

  /// Lends the CPU backend a thread pool. Other backends ignore it.
  virtual void set_parallel_for(int /*threads*/, ParallelFor /*parallel_for*/) {}  // NOLINT

  /// Makes ahead of time what a first call would allocate. Call it before a graph capture.
  virtual void prepare() {}

  /// Calls `done` exactly once with the values of a contiguous `info`, when the stream gets there.
  /// It does not block and cannot be captured. `done` must not throw or make a CUDA call.
  virtual void check_async(ConstTensorND info, InfoCallback done) = 0;

 private:
  Handle() = default;
  friend class Backend;
};

}  // namespace ladnn
