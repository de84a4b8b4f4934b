// Choosing algorithms, and the workspace that they take.
#include <algorithm>

#include "harness/checker.h"

namespace ladnn::test {
namespace {

struct Planned {
  Planned(const Target& target, const Operation& operation, IndexList batch, int64_t n)
      : opr(operation.create(target.device.handle())),
        layouts(with_outputs(*opr, input_layouts(operation, target.dtype, batch, n, n, 2))) {}

  size_t workspace() const { return opr->get_workspace_in_bytes(layouts); }
  std::vector<AlgorithmInfo> all() const { return opr->get_all_algorithms_info(layouts); }
  AlgorithmInfo chosen() const { return opr->get_algorithm_info_heuristic(layouts); }

  std::unique_ptr<OperatorBase> opr;
  std::vector<TensorLayout> layouts;
};

LADNN_TEST(Float32, Policy, PinsAnAlgorithmByName) {
  for (const Operation& operation : all_operations()) {
    const Planned call(target, operation, {5}, 4);
    const auto all = call.all();
    LADNN_EXPECT(std::ranges::count(all, call.chosen().name, &AlgorithmInfo::name) == 1);
    std::vector<std::string> parts{"\"missing\""};
    for (const AlgorithmInfo& algorithm : all) {
      call.opr->execution_policy().algorithm = algorithm.name;
      LADNN_EXPECT(call.chosen().name == algorithm.name);
      parts.push_back(algorithm.name + ": ");
    }
    call.opr->execution_policy().algorithm = "missing";
    expect_error([&] { call.workspace(); }, parts);
  }
}

LADNN_TEST(Float32, Policy, RequiredAttributesFilterTheList) {
  for (const Attribute required : {Attribute::CAPTURABLE, Attribute::BATCH_INVARIANT}) {
    for (const int64_t n : {4, 40}) {
      const Planned call(target, Operation::of<SVD>(), {5}, n);
      const auto has_it = [&](const AlgorithmInfo& a) { return contains(a.attributes, required); };
      const int64_t count = std::ranges::count_if(call.all(), has_it);
      call.opr->execution_policy().required = required;
      expect_equal(std::ssize(call.all()), count);
      if (count > 0) {
        LADNN_EXPECT(has_it(call.chosen()));
      } else {
        expect_error([&] { call.chosen(); }, {"SVD: no algorithm fits"});
      }
    }
  }
}

LADNN_TEST(Float32, Policy, LimitThatNothingMeetsIsExplained) {
  const Planned call(target, Operation::of<SVD>(), {5}, 64);
  call.opr->execution_policy().workspace_limit = 100;
  expect_error([&] { call.workspace(); }, {"SVD: no algorithm fits", "{5,64,64}", "limit"});
}

// The limit is what two matrices need, so an algorithm whose workspace grows has to run in pieces.
LADNN_TEST(Float32, Workspace, LimitSplitsTheBatch) {
  for (const Operation& operation : all_operations()) {
    for (const int64_t n : {12, 33}) {
      size_t limit = 0;
      for (const AlgorithmInfo& algorithm : Planned(target, operation, {2}, n).all()) {
        limit = std::max(limit, algorithm.workspace_in_bytes);
      }
      auto layouts = input_layouts(operation, target.dtype, {3, 3}, n, n, 2);
      for (TensorLayout& layout : layouts) layout.stride[0] *= 2;  // so that the axes stay apart
      AnyChecker(target, operation)
          .set_workspace_limit(limit)
          .set_expectation([&](const Outcome& outcome) {
            LADNN_EXPECT(outcome.algorithm.workspace_in_bytes <= limit);
          })
          .execl(layouts);
    }
  }
}

LADNN_TEST(EveryType, Workspace, ServesEverySmallerBatchAndStaysUnderOneGibibyte) {
  for (const Operation& operation : all_operations()) {
    for (const int64_t n : {3, 4, 32, 64, 200}) {
      size_t previous = 0;
      for (const int64_t batch : {1, 2, 7, 64, 1000, 16'384, 65'536, 2'100'000}) {
        const Context context(operation.to_string() + " on " +
                              TensorLayout({batch, n, n}, target.dtype).to_string());
        const size_t bytes = Planned(target, operation, {batch}, n).workspace();
        LADNN_EXPECT(previous <= bytes);
        LADNN_EXPECT(bytes < size_t{1} << 30);
        previous = bytes;
      }
    }
  }
}

LADNN_TEST(Float32, Workspace, LargerThanNeededChangesNothing) {
  for (const Operation& operation : all_operations()) {
    for (const int64_t n : {5, 33}) {
      const Planned call(target, operation, {40}, n);
      const HostTensors inputs =
          Generator{}.inputs(operation, input_layouts(operation, target.dtype, {2}, n, n, 2));
      const HostTensors wanted = GuardedCall(target.device, *call.opr, inputs).run();
      const CallOptions roomy{.workspace_in_bytes = call.workspace()};
      LADNN_EXPECT(same_bits(GuardedCall(target.device, *call.opr, inputs, roomy).run(), wanted));
    }
  }
}

// Sizes at which LAPACK's own queries, or n * n, overflow 32 bits.
LADNN_TEST(EveryType, Workspace, HugeMatrixGetsAPlausibleSizeOrARefusal) {
  for (const Operation& operation : all_operations()) {
    size_t previous = 0;
    for (const int64_t n : {19'000, 26'800, 33'000, 46'341}) {
      const Context context(operation.to_string() + " at n = " + std::to_string(n));
      const Planned call(target, operation, {}, n);
      if (call.all().empty()) {
        expect_error([&] { call.workspace(); }, {"no algorithm fits", std::to_string(n)});
        continue;
      }
      const size_t bytes = call.workspace(), matrix = n * n * size_in_bytes(target.dtype);
      if (operation.is<SVD, Eigh, Det, Solve>()) LADNN_EXPECT(bytes >= std::max(matrix, previous));
      LADNN_EXPECT(bytes < 32 * matrix);
      previous = bytes;
    }
  }
}

}  // namespace
}  // namespace ladnn::test
