#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps = register_sweeps<SlogDet>();

LADNN_TEST(EveryType, SlogDet, SingularGivesZeroAndMinusInfinity) {
  for (const int n : {2, 9, 33}) {
    Checker<SlogDet>(target)
        .set_expectation([](const Outcome& outcome) {
          const Item item = outcome.item();
          expect_near(item.out[0], {{0}}, 0);
          expect_near(item.out[1], {{-HUGE_VALL}}, 0);
        })
        .execm({Matrix(n, n, 1)});
  }
}

}  // namespace
}  // namespace ladnn::test
