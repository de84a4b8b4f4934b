#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps =
    register_sweeps<QR>({{}, {QR::Mode::Complete}, {QR::Mode::R}});

// A reflector flips its column's sign, and a column that needs none keeps it.
LADNN_TEST(EveryType, QR, HasTheSignsOfLapack) {
  Checker<QR>(target)
      .set_expectation([](const Outcome& outcome) {
        const Item item = outcome.item();
        expect_near(item.out[0], {{1, 0}, {0, -0.6}, {0, -0.8}}, 1e-6);
        expect_near(item.out[1], {{2, 1}, {0, -5}}, 1e-5);
      })
      .execm({Matrix{{2, 1}, {0, 3}, {0, 4}}});
}

}  // namespace
}  // namespace ladnn::test
