#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps = register_sweeps<Householder>();

LADNN_TEST(EveryType, Householder, PacksAsLapackDoes) {
  Checker<Householder>(target)
      .set_expectation([](const Outcome& outcome) {
        const Item item = outcome.item();
        expect_near(item.out[0], {{-5, -4}, {0.5, 3}}, 1e-5);
        expect_near(item.out[1], {{1.6, 0}}, 1e-6);
      })
      .execm({Matrix{{3, 0}, {4, 5}}});
}

}  // namespace
}  // namespace ladnn::test
