// Memory for whichever backend is present, which a framework would bring itself.
#pragma once

#include <ladnn/ladnn.h>

#include <cstring>
#include <memory>

#if LADNN_WITH_CUDA
#include <cuda_runtime.h>

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}
#endif

inline ladnn::HandleType best_backend() {
  using enum ladnn::HandleType;
  return ladnn::Handle::is_available(CUDA) ? CUDA : CPU;
}

/// Waits for all work that was queued.
inline void finish([[maybe_unused]] const ladnn::Handle& handle) {
#if LADNN_WITH_CUDA
  if (handle.type() == ladnn::HandleType::CUDA) check(cudaDeviceSynchronize());
#endif
}

/// Copies in either direction, after all queued work, and waits.
inline void transfer(const ladnn::Handle& handle, void* to, const void* from, size_t bytes) {
  finish(handle);
#if LADNN_WITH_CUDA
  if (handle.type() == ladnn::HandleType::CUDA) {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    return finish(handle);
  }
#endif
  std::memcpy(to, from, bytes);
}

using Buffer = std::unique_ptr<std::byte, void (*)(void*)>;

inline Buffer allocate([[maybe_unused]] const ladnn::Handle& handle, size_t bytes) {
#if LADNN_WITH_CUDA
  if (handle.type() == ladnn::HandleType::CUDA) {
    std::byte* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    return {memory, [](void* ptr) { cudaFree(ptr); }};
  }
#endif
  return {static_cast<std::byte*>(::operator new(bytes)),
          [](void* ptr) { ::operator delete(ptr); }};
}
