// Runs the blocks of a kernel on the host, each thread as a fiber. It checks logic, barriers and
// the bounds of shared memory; never speed or the memory model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

// NOLINTBEGIN(readability-identifier-naming): CUDA chose these names
struct dim3 {
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  unsigned x, y, z;
};
/// Of the thread that is running.
inline constinit thread_local dim3 threadIdx{0, 0, 0}, blockIdx{0, 0, 0}, blockDim, gridDim;
// NOLINTEND(readability-identifier-naming)

namespace ladnn::emulator {

inline constexpr unsigned kWarpSize = 32, kMaxThreads = 1024;
inline constexpr size_t kMaxSharedBytes = size_t{227} * 1024;

/// Threads that meet at a barrier must have come to do the same thing.
enum class Purpose { Sync, Shuffle32, Shuffle64, Ballot, Reduce, Cluster };

/// A barrier for the warp. Returns what each lane brought; that is valid until the next barrier.
const uint64_t* exchange_in_warp(Purpose purpose, uint64_t value);
/// A barrier for the block. Returns how many threads brought a true flag.
unsigned count_in_block(Purpose purpose, bool flag);
/// Starts out as NaN in each block. A page that faults follows its end.
void* shared_memory();

/// Lets every other thread that is resident run. A loop that waits on memory must call it.
void pause();

unsigned cluster_size();
void sync_cluster();
/// The same place in the shared memory of another block of the cluster.
void* in_peer(const void* shared, unsigned rank);

/// The blocks of a cluster, or all those of a cooperative grid, are resident together.
struct GridShape {
  unsigned blocks, threads;
  size_t shared_bytes;
  unsigned cluster = 1;
  bool cooperative = false;
};

/// Returns what went wrong, or null. Blocks and threads take turns in an order that keeps changing.
const char* run_grid(const GridShape& shape, const std::function<void()>& kernel);

}  // namespace ladnn::emulator
