#include <gtest/gtest.h>

#include <algorithm>
#include <future>

#include "harness/checker.h"

namespace ladnn::test {
namespace {

HostTensors run_every_operator(HandleType type) {
  Device device(type);
  HostTensors all;
  for (const int64_t n : {40, 6}) {
    for (const Operation& operation : all_operations()) {
      const HostTensors inputs =
          Generator{}.inputs(operation, input_layouts(operation, DType::Float32, {3}, n, n));
      for (HostTensor& output :
           GuardedCall(device, *operation.create(device.handle()), inputs).run()) {
        all.push_back(std::move(output));
      }
    }
  }
  return all;
}

bool threads_match_a_serial_run(HandleType type) {
  std::array<std::future<HostTensors>, 4> threads;
  for (auto& thread : threads) thread = std::async(std::launch::async, run_every_operator, type);
  for (const auto& thread : threads) thread.wait();
  const HostTensors serial = run_every_operator(type);
  return std::ranges::all_of(threads,
                             [&](auto& thread) { return same_bits(thread.get(), serial); });
}

// This style of death test starts the program afresh, so the threads make its first calls.
LADNN_TEST(Float32, Threads, FirstCallsOfTheProcessGiveTheBitsOfASerialRun) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(threads_match_a_serial_run(target.device.handle().type()) ? 0 : 1),
              ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace ladnn::test
