// Primitives for blocks that wait on one another. They must be resident together: in one cluster,
// or in a cooperative launch. Before sm_90 every block is a cluster of its own.
#pragma once

#include "cuda/warp.cuh"

namespace ladnn::cuda {

LADNN_DEVICE int cluster_rank() {
#ifndef __CUDACC__
  return static_cast<int>(blockIdx.x % emulator::cluster_size());
#elif __CUDA_ARCH__ >= 900
  return static_cast<int>(__clusterRelativeBlockRank());
#else
  return 0;
#endif
}

/// A barrier for the cluster, which orders both shared and global memory. A block may reach into
/// another only between the first such barrier and the last.
LADNN_DEVICE void sync_cluster() {
#ifndef __CUDACC__
  emulator::sync_cluster();
#elif __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.arrive.aligned;\nbarrier.cluster.wait.aligned;" ::: "memory");
#else
  sync_block();
#endif
}

/// The same place in the shared memory of block `rank` of the cluster.
template <class T>
LADNN_DEVICE T* in_peer(T* shared, [[maybe_unused]] int rank) {
#ifndef __CUDACC__
  return static_cast<T*>(emulator::in_peer(shared, rank));
#elif __CUDA_ARCH__ >= 900
  return static_cast<T*>(__cluster_map_shared_rank(shared, rank));
#else
  return shared;
#endif
}

/// Belongs in every loop that waits on memory.
LADNN_DEVICE void let_others_run() {
#ifndef __CUDACC__
  emulator::pause();
#endif
}

/// Reads a flag in global memory. Later reads see what its writer wrote before `add_release`.
LADNN_DEVICE uint32_t load_acquire(const uint32_t* flag) {
#ifdef __CUDACC__
  uint32_t value;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
  return value;
#else
  return *flag;
#endif
}

LADNN_DEVICE void add_release(uint32_t* flag, uint32_t amount) {
#ifdef __CUDACC__
  asm volatile("red.release.gpu.global.add.u32 [%0], %1;" ::"l"(flag), "r"(amount) : "memory");
#else
  *flag += amount;
#endif
}

/// Returns once a counter that only grows, and may wrap, has reached `wanted`.
LADNN_DEVICE void wait_for(const uint32_t* flag, uint32_t wanted) {
  while (static_cast<int32_t>(load_acquire(flag) - wanted) < 0) let_others_run();
}

/// A barrier for any group of resident blocks, which orders global memory. Every thread of those
/// blocks holds one. The counter is the group's own, and is zero when the kernel starts.
class GlobalBarrier {
 public:
  LADNN_DEVICE GlobalBarrier(uint32_t* counter, int blocks) : counter_(counter), blocks_(blocks) {}

  LADNN_DEVICE void sync() {
    sync_block();
    if (blocks_ == 1) return;
    arrivals_ += blocks_;
    if (thread_index() == 0) {
      add_release(counter_, 1);
      wait_for(counter_, arrivals_);
    }
    sync_block();
  }

 private:
  uint32_t* counter_;
  uint32_t blocks_, arrivals_ = 0;
};

}  // namespace ladnn::cuda
