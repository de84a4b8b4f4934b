#pragma once

#include <optional>

#include "common/backend.h"
#include "common/tasks.h"
#include "cuda/runtime.h"
#include "lanes/complex.h"

namespace ladnn::cuda {

namespace vendor {
class HandlePool;
}

struct DeviceLimits {
  int multiprocessors = 0;
  int shared_bytes_per_block = 0;
  bool has_clusters = false;
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int device);

  HandleType type() const override { return HandleType::CUDA; }
  void set_stream(void* cuda_stream) override { stream_ = static_cast<cudaStream_t>(cuda_stream); }
  void prepare() override;

  size_t alignment(DType dtype) const override { return size_in_bytes(dtype); }
  void enter(std::string_view opr) override;
  void leave() noexcept override;
  void fill(const Matrices<void>& output, DType dtype, bool identity) override;
  void widen(const Matrices<const uint16_t>& src, float* dst) override;
  void narrow(const float* const* wide, const HalfResults& results, int64_t batch,
              int32_t* info) override;

  int device() const { return device_; }
  cudaStream_t stream() const { return stream_; }
  const DeviceLimits& limits() const { return limits_; }
  vendor::HandlePool& vendor_handles() const { return *vendor_handles_; }

 private:
  void add_own_algorithms();
  /// Also makes `vendor_handles_`. This and `prepare` are all that `cuda/vendor` has to define.
  void add_vendor_algorithms();
  void deliver_info(const int32_t* info, size_t count, InfoCallback&& done) override;

  int device_;
  cudaStream_t stream_ = nullptr;
  DeviceLimits limits_;
  std::optional<DeviceGuard> guard_;
  std::shared_ptr<vendor::HandlePool> vendor_handles_;
};

inline CudaBackend& backend_of(const Problem& problem) {
  return static_cast<CudaBackend&>(*problem.backend);
}

template <class Opr, class T>
auto task_of(const Problem& problem) {
  return Tasks<T, lanes::Real<T>>::of(problem, std::type_identity<Opr>{});
}

template <template <class> class Impl>
Algorithm algorithm(const char* name, Attribute attributes) {
  return make_algorithm<Impl, lanes::Complex>(name, attributes);
}

}  // namespace ladnn::cuda
