// Brings `info` to the host in stream order, without blocking.
#include <bit>
#include <mutex>

#include "cuda/backend.h"

namespace ladnn::cuda {
namespace {

// Only a copy to pinned memory is asynchronous. Freeing such memory synchronises the device and is
// forbidden in a callback, so buffers are kept for reuse, in sizes that are powers of two.
class PinnedPool {
 public:
  static PinnedPool& instance() {
    static auto* pool = new PinnedPool;  // callbacks may run after static destructors
    return *pool;
  }

  int32_t* take(size_t count) {
    {
      const std::lock_guard lock(mutex_);
      if (auto node = idle_.extract(capacity(count))) return node.mapped();
    }
    void* buffer = nullptr;
    check_cuda(cudaHostAlloc(&buffer, capacity(count) * sizeof(int32_t), cudaHostAllocPortable),
               "allocate pinned memory");
    return static_cast<int32_t*>(buffer);
  }

  void give_back(int32_t* buffer, size_t count) {
    const std::lock_guard lock(mutex_);
    idle_.emplace(capacity(count), buffer);
  }

 private:
  static size_t capacity(size_t count) { return std::bit_ceil(std::max<size_t>(count, 1024)); }

  std::mutex mutex_;
  std::multimap<size_t, int32_t*> idle_;
};

struct Delivery {
  Delivery(size_t count, Handle::InfoCallback&& done)
      : values(PinnedPool::instance().take(count)), count(count), done(std::move(done)) {}
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;
  ~Delivery() { PinnedPool::instance().give_back(values, count); }

  int32_t* values;
  size_t count;
  Handle::InfoCallback done;
};

void deliver(void* owned) {
  const std::unique_ptr<Delivery> delivery(static_cast<Delivery*>(owned));
  delivery->done({delivery->values, delivery->count});
}

}  // namespace

void CudaBackend::deliver_info(const int32_t* info, size_t count, InfoCallback&& done) {
  const DeviceGuard guard(device_);
  if (is_capturing(stream_)) fail("check_async: the stream must not be capturing a graph");
  auto delivery = std::make_unique<Delivery>(count, std::move(done));
  if (count) {
    check_cuda(cudaMemcpyAsync(delivery->values, info, count * sizeof(int32_t), cudaMemcpyDefault,
                               stream_),
               "copy info to the host");
  }
  check_cuda(cudaLaunchHostFunc(stream_, deliver, delivery.get()), "queue the callback");
  delivery.release();  // NOLINT(bugprone-unused-return-value): `deliver` owns it now
}

}  // namespace ladnn::cuda
