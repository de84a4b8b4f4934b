#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps = register_sweeps<HouseholderProduct>();

LADNN_TEST(EveryType, HouseholderProduct, FewerReflectorsThanColumns) {
  for (const auto& [m, n] : {std::pair{1, 1}, {4, 3}, {8, 8}, {20, 9}, {32, 32}, {40, 34}}) {
    for (const int k : {0, n / 2, n - 1}) {
      Checker<HouseholderProduct>(target).execs({{kMixedPeriod, m, n}, {kMixedPeriod, k}});
    }
  }
}

LADNN_TEST(EveryType, HouseholderProduct, Broadcast) {
  for (const int n : {3, 10, 33}) {
    Checker<HouseholderProduct>(target).execl(
        std::array{TensorLayout({3, n, n}, target.dtype),
                   TensorLayout({3, n}, target.dtype).broadcast({2, 3, n})});
  }
}

}  // namespace
}  // namespace ladnn::test
