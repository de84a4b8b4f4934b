#include "harness/checker.h"

namespace ladnn::test {
namespace {

// Outputs that are not empty must be these, with `info` 0. Empty tensors have null pointers.
void expect_outputs(const Target& target, const Operation& operation,
                    const std::vector<std::vector<int64_t>>& shapes,
                    const std::vector<Matrix>& wanted) {
  AnyChecker(target, operation)
      .set_expectation([&](const Outcome& outcome) {
        for (int64_t index = 0; index < batch_size(operation, views_of(outcome.outputs)); ++index) {
          const Item item = outcome.item(index);
          expect_equal(item.info, kInfoSuccess);
          for (size_t i = 0; i < wanted.size(); ++i) expect_near(item.out[i], wanted[i], 0);
        }
      })
      .set_generator(Kind::Gaussian)
      .execs(shapes);
}

LADNN_TEST(Float32, Empty, EveryOperatorTakesEmptyBatchesAndMatrices) {
  for (const Operation& operation : all_operations()) {
    AnyChecker checker(target, operation);
    checker.set_generator(Kind::Gaussian).set_expectation([](const Outcome& outcome) {
      expect_equal(static_cast<int64_t>(outcome.algorithm.workspace_in_bytes), 0);
      for (const unsigned char byte : outcome.outputs.back().bytes()) expect_equal(byte, 0);
    });
    checker.exec_sized(0, 3, 3).exec_sized(2, 0, 0);
    if (operation.is<Solve, LUSolve, CholeskySolve, TriangularSolve>())
      checker.exec_sized(2, 3, 3, 0);
  }
}

LADNN_TEST(EveryType, Empty, DeterminantIsOne) {
  expect_outputs(target, Operation::of<Det>(), {{2, 0, 0}}, {Matrix(1, 1, 1)});
  expect_outputs(target, Operation::of<SlogDet>(), {{2, 0, 0}}, {Matrix(1, 1, 1), Matrix(1, 1)});
}

LADNN_TEST(EveryType, Empty, FullFactorsAreIdentities) {
  const Operation svd = Operation::of<SVD>({.full_matrices = true});
  expect_outputs(target, svd, {{4, 0}}, {Matrix::identity(4, 4), Matrix(1, 0), Matrix()});
  expect_outputs(target, svd, {{2, 0, 3}}, {Matrix(), Matrix(1, 0), Matrix::identity(3, 3)});
  expect_outputs(target, Operation::of<SVD>(), {{2, 3, 0}}, {Matrix(3, 0), Matrix(1, 0), Matrix()});
  expect_outputs(target, Operation::of<QR>({QR::Mode::Complete}), {{2, 3, 0}},
                 {Matrix::identity(3, 3), Matrix(3, 0)});
}

LADNN_TEST(EveryType, Empty, RankAndShortestSolutionAreZero) {
  const Matrix rank(1, 1);
  const Operation solve = Operation::of<LeastSquares>();
  expect_outputs(target, solve, {{2, 0, 3}, {2, 0, 4}}, {Matrix(3, 4), rank});
  expect_outputs(target, solve, {{2, 3, 0}, {2, 3, 4}}, {Matrix(0, 4), rank});
  expect_outputs(target, Operation::of<PseudoInverse>(), {{2, 3, 0}}, {Matrix(0, 3), rank});
  expect_outputs(target, Operation::of<Polar>(), {{2, 0, 3}}, {Matrix(0, 3), Matrix(3, 3)});
}

LADNN_TEST(EveryType, Empty, NoRightHandSideStillGivesTheRank) {
  for (const int64_t n : {3, 9, 33}) Checker<LeastSquares>(target).exec_sized(8, n + 1, n, 0);
}

LADNN_TEST(Float32, Empty, ShapeRulesStillHold) {
  const HostTensor src(TensorLayout({4, 0}, target.dtype));
  expect_error([&] { Checker<Eigh>(target).exect({src}); }, {"Eigh: src must be square"});
}

}  // namespace
}  // namespace ladnn::test
