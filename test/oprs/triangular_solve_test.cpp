#include "harness/sweep.h"

namespace ladnn::test {
namespace {

std::vector<TriangularSolveParam> every_param() {
  std::vector<TriangularSolveParam> params;
  for (const bool unit_diagonal : {false, true}) {
    for (const Op op : {Op::None, Op::Transpose, Op::Adjoint}) {
      for (const bool left : {true, false}) {
        for (const bool upper : {false, true}) params.push_back({upper, left, op, unit_diagonal});
      }
    }
  }
  return params;
}

[[maybe_unused]] const bool kSweeps = register_sweeps<TriangularSolve>(every_param());

LADNN_TEST(Float32, TriangularSolve, ReportsTheFirstZeroInEitherDirection) {
  for (const int n : {4, 9, 33}) {
    Matrix a = Matrix::identity(n, n);
    a(1, 1) = a(n - 1, n - 1) = 0;
    for (const TriangularSolveParam& param : every_param()) {
      Checker<TriangularSolve>(target)
          .set_param(param)
          .set_expectation([&](const Outcome& outcome) {
            expect_equal(outcome.item().info, param.unit_diagonal ? 0 : 2);
          })
          .execm({a, Matrix(n, n, 1)});
    }
  }
}

}  // namespace
}  // namespace ladnn::test
