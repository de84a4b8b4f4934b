#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps = register_sweeps<CholeskySolve>({{}, {.upper = true}});

LADNN_TEST(EveryType, CholeskySolve, KnownSystem) {
  Checker<CholeskySolve>(target)
      .set_expectation([](const Outcome& outcome) {
        expect_near(outcome.item().out[0], {{1}, {2}}, 1e-6);
      })
      .execm({Matrix{{2, 0}, {1, 3}}, {{8}, {22}}});
}

}  // namespace
}  // namespace ladnn::test
