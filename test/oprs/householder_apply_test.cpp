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

}  // namespace
}  // namespace ladnn::test
