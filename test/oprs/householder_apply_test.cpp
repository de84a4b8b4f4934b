#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps = register_sweeps<HouseholderApply>({{true, Op::None},
                                                                         {false, Op::None},
                                                                         {true, Op::Transpose},
                                                                         {false, Op::Transpose},
                                                                         {true, Op::Adjoint},
                                                                         {false, Op::Adjoint}});

LADNN_TEST(EveryType, HouseholderApply, FewerReflectorsThanColumns) {
  constexpr int64_t kBatch = kMixedPeriod;
  for (const auto& [m, n] : {std::pair{3, 0}, {4, 3}, {20, 9}, {35, 0}, {40, 34}}) {
    for (const int k : {0, n / 2}) {
      Checker<HouseholderApply> checker(target);
      checker.execs({{kBatch, m, n}, {kBatch, k}, {kBatch, m, 2}});
      checker.set_param({false, Op::Adjoint}).execs({{kBatch, m, n}, {kBatch, k}, {kBatch, 2, m}});
    }
  }
}

LADNN_TEST(EveryType, HouseholderApply, FailureOfBroadcastReflectorsReachesEveryUse) {
  Checker<HouseholderApply>(target).execs(
      {{kMixedPeriod, 1, 40, 34}, {kMixedPeriod, 1, 34}, {2, 40, 1}});
}

LADNN_TEST(Cuda, HouseholderApply, BroadcastReflectorsAreNotCopiedForEachUse) {
  const auto opr = target.device.handle().create_operator<HouseholderApply>();
  const TensorLayout v({2000, 500}, target.dtype), tau({500}, target.dtype);
  const auto layouts = with_outputs(*opr, {v, tau, TensorLayout({200, 2000, 1}, target.dtype)});
  size_t bound = size_t{64} << 20;
  for (const TensorLayout& layout : layouts) bound += 3 * layout.span().dist_byte();
  for (const AlgorithmInfo& algorithm : opr->get_all_algorithms_info(layouts)) {
    const Context context(std::string{algorithm.name});
    opr->execution_policy().algorithm = algorithm.name;
    LADNN_EXPECT(opr->get_workspace_in_bytes(layouts) <= bound);
  }
}

}  // namespace
}  // namespace ladnn::test
