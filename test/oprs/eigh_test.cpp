#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps = register_sweeps<Eigh>(
    {{}, {.upper = true}, {.compute_v = false}, {.upper = true, .compute_v = false}});

LADNN_TEST(EveryType, Eigh, FirstOfEqualComponentsIsPositive) {
  Checker<Eigh>(target)
      .set_expectation([](const Outcome& outcome) {
        const Item item = outcome.item();
        expect_near(item.out[0], {{1, 3}}, 1e-6);
        expect_near(item.out[1], std::sqrt(0.5L) * Matrix{{1, 1}, {-1, 1}}, 1e-6);
      })
      .execm({Matrix{{2, 1}, {1, 2}}});
}

}  // namespace
}  // namespace ladnn::test
