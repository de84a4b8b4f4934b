#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps = register_sweeps<Solve>();

LADNN_TEST(EveryType, Solve, FailureOfABroadcastMatrixReachesEveryUse) {
  for (const Kind kind : {Kind::ZeroColumn, Kind::NonFiniteFirst, Kind::NonFiniteLast}) {
    for (const int64_t n : {3, 12, 33}) {
      Checker<Solve>(target).set_generator(kind).execs({{n, n}, {5, n, 2}});
    }
  }
}

LADNN_TEST(EveryType, Solve, ZeroPivotComesBeforeOverflow) {
  const Real huge = limits_of(target.dtype).huge;
  for (const int n : {3, 12, 32}) {
    Matrix a = Matrix::identity(n, n);
    a(0, 0) = 0;
    a(n - 1, n - 2) = -1;
    a(n - 2, n - 1) = a(n - 1, n - 1) = huge;
    Checker<Solve> checker(target);
    if (target.device.is_cuda()) checker.set_others({"team", "factor_once_invariant"});
    checker.set_expectation([&](const Outcome& outcome) { expect_equal(outcome.item().info, 1); })
        .execm({a, Matrix(n, 1, 1)});
  }
}

LADNN_TEST(EveryType, Solve, SubnormalPivot) {
  const Real small = limits_of(target.dtype).tiny / 1024;
  for (const int n : {2, 9, 33}) {
    Matrix a = Matrix::identity(n, n), b(n, 1, 1);
    a(1, 1) = b(1, 0) = small;
    Checker<Solve>(target)
        .set_expectation([&](const Outcome& outcome) {
          expect_near(outcome.item().out[0], Matrix(n, 1, 1), 1e-6);
        })
        .execm({a, b});
  }
}

}  // namespace
}  // namespace ladnn::test
