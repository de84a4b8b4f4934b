#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps = register_sweeps<LU>();

LADNN_TEST(EveryType, LU, FirstOfEqualCandidatesIsThePivot) {
  for (const int n : {3, 9, 33}) {
    Matrix pivots(1, n);
    for (int k = 0; k < n; ++k) pivots(0, k) = k + 1;
    Checker<LU>(target)
        .set_expectation([&](const Outcome& outcome) {
          expect_near(outcome.item().out[1], pivots, 0);
          expect_equal(outcome.item().info, 2);
        })
        .execm({Matrix(n, n, 1)});
  }
}

// The reciprocals of these pivots are not normal numbers.
LADNN_TEST(EveryType, LU, ExtremePivots) {
  const Limits limits = limits_of(target.dtype);
  for (const Real pivot : {limits.tiny / 1024, std::ldexp(1.0L, std::ilogb(limits.huge))}) {
    for (const int n : {2, 9, 33}) {
      Matrix a = Matrix::identity(n, n);
      a(0, 0) = pivot;
      a(n - 1, 0) = pivot / 2;
      Checker<LU>(target)
          .set_expectation([&](const Outcome& outcome) {
            const Item item = outcome.item();
            expect_near({{item.out[0](n - 1, 0)}}, {{0.5}}, 4 * limits.epsilon);
          })
          .execm({a});
    }
  }
}

}  // namespace
}  // namespace ladnn::test
