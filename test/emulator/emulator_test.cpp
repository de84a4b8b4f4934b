// The emulator must run right kernels right, and expose the faults that a GPU would hide.
#include <gtest/gtest.h>

#include "cuda/cluster.cuh"
#include "cuda/launch.cuh"
#include "cuda/warp.cuh"
#include "harness/suite.h"

namespace ladnn::test {
namespace {

using namespace cuda;

constexpr int kThreads = 96;
using Values = std::array<int, kThreads>;

Values run(void (*kernel)(int*), size_t shared_bytes = kThreads * sizeof(int)) {
  static const CudaBackend backend(0);
  Values values{};
  launch(backend, kernel, {1, kThreads, shared_bytes}, values.data());
  return values;
}

Values each_thread(const std::function<int(int)>& f) {
  Values values{};
  for (int t = 0; t < kThreads; ++t) values[t] = f(t);
  return values;
}

TEST(Emulator, WarpPrimitives) {
  EXPECT_EQ(run([](int* out) { out[thread_index()] = shuffle(thread_index(), 11, 8); }),
            each_thread([](int t) { return t / 8 * 8 + 3; }));
  EXPECT_EQ(run([](int* out) {
              out[thread_index()] = static_cast<int>(reduce<16>(1.0 * thread_index(), std::plus()));
            }),
            each_thread([](int t) { return t / 16 * 256 + 120; }));
  EXPECT_EQ(run([](int* out) { out[thread_index()] = warp_max(-thread_index()); }),
            each_thread([](int t) { return -(t / 32 * 32); }));
  EXPECT_EQ(run([](int* out) { out[thread_index()] = __ffs(ballot(thread_index() >= 40)); }),
            each_thread([](int t) {
              return std::array{0, 9, 1}[t / 32];
            }));
  EXPECT_EQ(run([](int* out) {
              out[thread_index()] = sync_block_any(thread_index() == 70) ? 1 : 0;
              out[thread_index()] += sync_block_any(false) ? 2 : 0;
            }),
            each_thread([](int) { return 1; }));
}

// Thread 1 reads what thread `Source` writes.
template <int Source, bool Synchronised>
void pass_value(int* out) {
  sync_block();
  shared_memory<int>()[thread_index()] = 7;
  if (Synchronised) sync_block();
  out[thread_index()] = shared_memory<int>()[Source];
}

TEST(Emulator, MissingBarrierShowsInEitherDirection) {
  const auto wrong_runs = [](void (*kernel)(int*)) {
    int count = 0;
    for (int i = 0; i < 40; ++i) count += run(kernel)[1] != 7 ? 1 : 0;
    return count;
  };
  EXPECT_EQ(wrong_runs(pass_value<64, true>), 0);
  EXPECT_GT(wrong_runs(pass_value<0, false>), 0);
  EXPECT_GT(wrong_runs(pass_value<2, false>), 0);
  EXPECT_GT(wrong_runs(pass_value<64, false>), 0);
}

TEST(Emulator, ReportsBarriersThatDiverge) {
  expect_error(
      [] {
        run([](int*) {
          if (thread_index() != 5) sync_warp();
        });
      },
      {"deadlock"});
  expect_error(
      [] {
        run([](int*) {
          if (thread_index() < 64) sync_block();
        });
      },
      {"deadlock"});
  expect_error([] { run([](int*) { thread_index() == 5 ? sync_warp() : void(ballot(true)); }); },
               {"divergence"});
  EXPECT_EQ(run(pass_value<64, true>)[0], 7);
}

TEST(Emulator, GuardsSharedMemory) {
  const auto read = [](int* out) { out[0] = *shared_memory<int>(); };
  run(pass_value<0, true>);
  EXPECT_EQ(run(read)[0], -1);
  expect_error([] { run([](int*) { shared_memory<int>()[1] = 0; }, 4); },
               {"outside shared memory"});
  EXPECT_DEATH(run([](int* out) { out[0] = shared_memory<int>()[kThreads]; }), "");

  cudaLaunchConfig_t config{.dynamicSmemBytes = 48 * 1024 + 1};
  int value = 0;
  EXPECT_NE(cudaLaunchKernelEx(&config, +read, &value), cudaSuccess);
  EXPECT_EQ(run(read, config.dynamicSmemBytes)[0], -1);
}

// Each block reads the number of the next one in its cluster.
template <bool Synchronised>
void pass_around(int* out) {
  int* own = shared_memory<int>();
  sync_cluster();
  *own = block_index();
  if (Synchronised) sync_cluster();
  out[block_index()] = *in_peer(own, (cluster_rank() + 1) % 3);
  sync_cluster();
}

TEST(Emulator, InterleavesTheBlocksOfACluster) {
  const CudaBackend backend(0);
  const Grid grid{.blocks = 6, .threads = 64, .shared_bytes = 4, .cluster = 3};
  const std::array wanted{1, 2, 0, 4, 5, 3};
  std::array<int, 6> got{};
  launch(backend, pass_around<true>, grid, got.data());
  EXPECT_EQ(got, wanted);
  launch(backend, pass_around<false>, grid, got.data());
  EXPECT_NE(got, wanted);
}

void take_turns(uint32_t* counter, int* out) {
  GlobalBarrier barrier(counter, 5);
  for (int turn = 0; turn < 5; ++turn) {
    if (turn == block_index() && thread_index() == 40) *out = *out * 10 + turn + 1;
    barrier.sync();
  }
}

TEST(Emulator, InterleavesTheBlocksOfACooperativeGrid) {
  const CudaBackend backend(0);
  uint32_t counter = 0;
  int digits = 0;
  launch(backend, take_turns, {.blocks = 5, .threads = 64, .cooperative = true}, &counter, &digits);
  EXPECT_EQ(digits, 12345);
  counter = 0;
  expect_error([&] { launch(backend, take_turns, {5, 64}, &counter, &digits); }, {"deadlock"});
}

}  // namespace
}  // namespace ladnn::test
