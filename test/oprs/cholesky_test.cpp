#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps = register_sweeps<Cholesky>({{}, {.upper = true}});

// One factor for the whole matrix would flush the small entries.
LADNN_TEST(EveryType, Cholesky, KeepsEntriesOfVeryDifferentSizes) {
  const Real root = std::ldexp(1.0L, std::ilogb(limits_of(target.dtype).huge) / 2 - 1);
  for (const int n : {2, 9, 33}) {
    Matrix a = root * root * Matrix::identity(n, n);
    a(n - 1, n - 1) = 1 / (root * root);
    Checker<Cholesky>(target)
        .set_expectation([&](const Outcome& outcome) {
          const Item item = outcome.item();
          expect_near({{root * item.out[0](n - 1, n - 1)}}, {{1}}, 4 * item.limits.epsilon);
        })
        .execm({a});
  }
}

LADNN_TEST(EveryType, Cholesky, OverflowOnTheWayIsAMinorThatIsNotPositive) {
  const Limits limits = limits_of(target.dtype);
  for (const int n : {3, 9, 33}) {
    Matrix a = Matrix::identity(n, n);
    a(0, 0) = limits.tiny;
    a(n - 1, 0) = limits.huge / 2;
    Checker<Cholesky>(target)
        .set_expectation([&](const Outcome& outcome) { expect_equal(outcome.item().info, n); })
        .execm({a});
  }
}

}  // namespace
}  // namespace ladnn::test
