// The CPU backend's threads: OpenMP's, a lent pool's and OpenBLAS's.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <filesystem>
#include <thread>

#include "harness/checker.h"
#include "naive/lapack_api.h"

namespace ladnn::test {
namespace {

using Task = std::function<void(int)>;

/// Lends its handle a thread for each task, and notes what it was asked for.
struct PooledDevice : Device {
  explicit PooledDevice(int threads) : Device(HandleType::CPU) {
    handle().set_parallel_for(threads, [this](int tasks, const Task& task) {
      most_tasks = std::max(most_tasks, tasks);
      blas_threads = LADNN_LAPACK(openblas_get_num_threads)();
      std::vector<std::jthread> pool(tasks);
      for (int i = 0; i < tasks; ++i) pool[i] = std::jthread(task, i);
    });
  }
  int most_tasks = 0, blas_threads = 0;
};

struct OpenMpDevice : Device {
  explicit OpenMpDevice(int threads) : Device(HandleType::CPU) {
    handle().set_parallel_for(threads, {});
  }
};

HostTensors inputs_of(const Operation& operation, int64_t batch, int64_t n) {
  return Generator{}.inputs(operation, input_layouts(operation, DType::Float32, {batch}, n, n, n));
}

/// Repeating a few matrices spares generating them all.
HostTensors repeated(const HostTensors& tensors, int64_t batch) {
  HostTensors all;
  for (const HostTensor& few : tensors) {
    TensorLayout layout = few.layout();
    if (layout.total_nr_elems() > 0) layout.shape[0] = batch;
    const std::span bytes = all.emplace_back(layout).bytes();
    const std::span period = few.bytes();
    for (size_t i = 0; i < bytes.size(); i += period.size()) {
      std::copy_n(period.begin(), std::min(period.size(), bytes.size() - i), bytes.begin() + i);
    }
  }
  return all;
}

HostTensors run(Device& device, const Operation& operation, const HostTensors& inputs) {
  return GuardedCall(device, *operation.create(device.handle()), inputs).run();
}

/// A call that is worth several threads.
HostTensors run_long_call(Device& device) {
  static const HostTensors inputs = inputs_of(Operation::of<SVD>(), 300, 12);
  return run(device, Operation::of<SVD>(), inputs);
}

int64_t threads_of_process() {
  return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
}

TEST(CpuThreads, BitsDoNotDependOnTheCount) {
  OpenMpDevice serial(1), openmp(3);
  for (const Operation& operation : all_operations()) {
    for (const auto& [batch, n] : {std::pair{40'003, 3}, {301, 32}}) {
      SCOPED_TRACE(operation.to_string() + " at n = " + std::to_string(n));
      const HostTensors inputs = repeated(inputs_of(operation, 7, n), batch);
      PooledDevice pooled(5);
      const HostTensors wanted = run(serial, operation, inputs);
      EXPECT_TRUE(same_bits(run(openmp, operation, inputs), wanted));
      EXPECT_TRUE(same_bits(run(pooled, operation, inputs), wanted));
      EXPECT_GT(pooled.most_tasks, 1);
      EXPECT_LE(pooled.most_tasks, 5);
    }
  }
}

// The mixed kinds include results that overflow only as they are rounded.
TEST(CpuThreads, HalvesConvertAlikeInEveryTileAndThread) {
  OpenMpDevice serial(1);
  for (const Operation& operation : all_operations()) {
    for (const auto& [batch, n] : {std::pair{40'003, 3}, {2001, 12}}) {
      SCOPED_TRACE(operation.to_string() + " at n = " + std::to_string(n));
      const HostTensors few = Generator{Kind::Mixed, 0, true}.inputs(
          operation, input_layouts(operation, DType::Float16, {kMixedPeriod}, n, n, n));
      PooledDevice pooled(3);
      EXPECT_TRUE(same_bits(run(pooled, operation, repeated(few, batch)),
                            repeated(run(serial, operation, few), batch)));
      EXPECT_GT(pooled.most_tasks, 1);
    }
  }
}

// Across the batch sizes at which the method, and the number of workers, change.
TEST(CpuThreads, TheWorkspaceServesEverySmallerBatch) {
  OpenMpDevice openmp(3);
  for (const Operation& operation : all_operations()) {
    const auto opr = operation.create(openmp.handle());
    for (const DType dtype : {DType::Float16, DType::Float64, DType::Complex64}) {
      for (const int64_t n : {6, 20, 40, 70, 300}) {
        for (const bool shares_first : {false, true}) {
          size_t before = 0;
          for (int64_t batch = 1; batch < 200; batch += 1 + batch / 8) {
            auto layouts = input_layouts(operation, dtype, {batch}, n, n, 2);
            if (shares_first) layouts[0].stride[0] = 0;
            const size_t bytes = opr->get_workspace_in_bytes(with_outputs(*opr, layouts));
            ASSERT_GE(bytes, before) << operation.to_string() << layouts[0].to_string();
            before = bytes;
          }
        }
      }
    }
  }
}

TEST(CpuThreads, EveryAlgorithmPassesTheCheckerOnAPool) {
  PooledDevice pooled(3);
  for (const Operation& operation : all_operations()) {
    AnyChecker({pooled, DType::Float64}, operation).exec_sized(kMixedPeriod, 36, 36, 4);
  }
  Checker<Solve>({pooled, DType::Float32}).execs({{3, 70, 70}, {5, 1, 70, 9}});
  Checker<Eigh>({pooled, DType::Float32}).set_workspace_limit(1 << 17).execs({{3, 23, 16, 16}});
  EXPECT_EQ(pooled.most_tasks, 3);
}

TEST(CpuThreads, APoolMayRunItsTasksOneAfterAnother) {
  Device lazy(HandleType::CPU);
  lazy.handle().set_parallel_for(4, [](int tasks, const Task& task) {
    while (tasks-- > 0) task(tasks);
  });
  OpenMpDevice serial(1);
  EXPECT_TRUE(same_bits(run_long_call(lazy), run_long_call(serial)));
}

TEST(CpuThreads, SmallCallsWakeNone) {
  PooledDevice pooled(8);
  for (const Operation& operation : all_operations()) {
    run(pooled, operation, inputs_of(operation, 64, 4));
    run(pooled, operation, inputs_of(operation, 1, 32));
  }
  EXPECT_EQ(pooled.most_tasks, 0);
}

TEST(CpuThreads, OpenBlasKeepsItsOwnOnlyForALoneLargeMatrix) {
  LADNN_LAPACK(openblas_set_num_threads)(2);
  PooledDevice pooled(2);
  Checker<LU> checker({pooled, DType::Complex128});
  checker.set_generator(Kind::Gaussian).set_single_run();
  checker.execs({{1, 200, 200}});
  EXPECT_EQ(pooled.most_tasks, 0);
  checker.execs({{2, 200, 200}});
  EXPECT_EQ(pooled.most_tasks, 2);
  EXPECT_EQ(pooled.blas_threads, 1);
  EXPECT_EQ(LADNN_LAPACK(openblas_get_num_threads)(), 2);
  LADNN_LAPACK(openblas_set_num_threads)(1);
}

TEST(CpuThreads, WorkersRoundAsTheCallerDoes) {
  OpenMpDevice serial(1), openmp(3);
  const HostTensors to_nearest = run_long_call(openmp);
  std::fesetround(FE_TOWARDZERO);
  const HostTensors wanted = run_long_call(serial), got = run_long_call(openmp);
  std::fesetround(FE_TONEAREST);
  EXPECT_TRUE(same_bits(got, wanted));
  EXPECT_FALSE(same_bits(got, to_nearest));
  EXPECT_TRUE(same_bits(run_long_call(openmp), to_nearest));
}

TEST(CpuThreads, BothSidesOfAForkGoOn) {
  OpenMpDevice openmp(3);
  const HostTensors wanted = run_long_call(openmp);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    std::_Exit(same_bits(run_long_call(openmp), wanted) && threads_of_process() >= 3 ? 0 : 1);
  }
  EXPECT_TRUE(same_bits(run_long_call(openmp), wanted));
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(CpuThreads, CallsInsideAParallelRegionWork) {
  OpenMpDevice serial(1);
  const HostTensors wanted = run_long_call(serial);
#pragma omp parallel num_threads(2)
  {
    OpenMpDevice own(3);
    EXPECT_TRUE(same_bits(run_long_call(own), wanted));
  }
}

int64_t threads_started_by_a_long_call() {
  const int64_t before = threads_of_process();
  Device device(HandleType::CPU);
  run_long_call(device);
  return threads_of_process() - before;
}

// This style of death test starts the program afresh, so OpenMP reads the variable.
TEST(CpuThreads, TheDefaultIsOmpNumThreads) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const int count : {1, 3}) {
    setenv("OMP_NUM_THREADS", std::to_string(count).c_str(), 1);
    EXPECT_EXIT(std::_Exit(threads_started_by_a_long_call()), ::testing::ExitedWithCode(count - 1),
                "");
  }
  unsetenv("OMP_NUM_THREADS");
}

TEST(CpuThreads, ACountBelowOneIsRefused) {
  expect_error([] { OpenMpDevice none(0); }, {"set_parallel_for", "at least 1", "got 0"});
}

}  // namespace
}  // namespace ladnn::test
