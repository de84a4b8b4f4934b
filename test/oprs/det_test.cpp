#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps = register_sweeps<Det>();

LADNN_TEST(EveryType, Det, PowersOfTwoAreExact) {
  for (const int n : {1, 3, 7, 20, 40}) {
    Matrix a = Scalar(2) * Matrix::identity(n, n);
    a.swap_rows(0, n - 1);
    Checker<Det>(target)
        .set_expectation([&](const Outcome& outcome) {
          expect_near(outcome.item().out[0], {{std::ldexp(n > 1 ? -1.0L : 1.0L, n)}}, 0);
        })
        .execm({a});
  }
}

}  // namespace
}  // namespace ladnn::test
