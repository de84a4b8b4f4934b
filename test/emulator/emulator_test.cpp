// The emulator must run right kernels right, and expose the faults that a GPU would hide.
#include <gtest/gtest.h>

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

}  // namespace
}  // namespace ladnn::test
