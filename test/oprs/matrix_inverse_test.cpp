#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps = register_sweeps<MatrixInverse>();

LADNN_TEST(EveryType, MatrixInverse, KeepsEntriesOfVeryDifferentSizes) {
  const Real large = limits_of(target.dtype).huge / 1024;
  for (const int n : {2, 9, 33}) {
    Matrix a = Matrix::identity(n, n);
    a(0, 0) = large;
    a(1, 1) = 1 / large;
    Checker<MatrixInverse>(target)
        .set_expectation([&](const Outcome& outcome) {
          const Item item = outcome.item();
          const Matrix &given = item.in[0], &x = item.out[0];
          expect_near({{given(0, 0) * x(0, 0), given(1, 1) * x(1, 1)}}, {{1, 1}},
                      4 * item.limits.epsilon);
        })
        .execm({a});
  }
}

}  // namespace
}  // namespace ladnn::test
