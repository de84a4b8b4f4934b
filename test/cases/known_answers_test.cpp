// Small inputs that other libraries have got wrong. The Checker also holds each to the contract.
#include "harness/checker.h"
#include "support/factor.h"

namespace ladnn::test {
namespace {

constexpr Real kNaN = std::numeric_limits<Real>::quiet_NaN(), kInf = HUGE_VALL;

AnyChecker::Expectation output_is(size_t output, const Matrix& wanted, Real bound) {
  return [=](const Outcome& outcome) {
    expect_equal(outcome.item().info, kInfoSuccess);
    expect_near(outcome.item().out[output], wanted, bound);
  };
}

AnyChecker::Expectation info_is(int32_t wanted) {
  return [=](const Outcome& outcome) { expect_equal(outcome.item().info, wanted); };
}

Matrix scalar(Real value) { return {1, 1, value}; }

LADNN_TEST(EveryType, KnownAnswers, UnusedTriangleMayHoldNaN) {
  const Matrix lower{{2, kNaN, kNaN}, {-1, 2, kNaN}, {0, -1, 2}};
  for (const bool upper : {false, true}) {
    const Matrix a = upper ? lower.adjoint() : lower;
    Checker<Eigh>(target)
        .set_param({upper})
        .set_expectation(output_is(0, {{0.585786, 2, 3.414214}}, 3e-6))
        .execm({a});
    Checker<Cholesky>(target).set_param({upper}).set_expectation(info_is(0)).execm({a});
  }
}

LADNN_TEST(EveryType, KnownAnswers, DetSurvivesTheCancellationThatRuinsCofactors) {
  const Matrix a = Matrix(3, 3, 40000) + Scalar(3) * Matrix::identity(3, 3);
  Checker<Det>(target).set_expectation(output_is(0, scalar(1'080'027), 10'800)).execm({a});
}

LADNN_TEST(EveryType, KnownAnswers, RepeatedValuesStillHaveVectors) {
  const Matrix identity = Matrix::identity(2, 2);
  for (const Matrix& a : {Matrix{{0, -1}, {1, 0}}, Scalar(-1) * identity, Matrix::diagonal({1, -1}),
                          Scalar(2) * identity}) {
    Checker<SVD>(target).set_expectation(output_is(1, Matrix(1, 2, a.norm()), 1e-6)).execm({a});
  }
  Checker<Eigh>(target)
      .set_expectation(output_is(0, {{1, 1, 1}}, 1e-6))
      .execm({Matrix::identity(3, 3)});
  Checker<Eigh>(target)
      .set_expectation(output_is(0, {{0, 0, 1}}, 1e-6))
      .execm({Matrix::diagonal({0, 0, 1})});
}

LADNN_TEST(EveryType, KnownAnswers, ZeroSingularValuesStillHaveVectors) {
  Checker<SVD> checker(target);
  checker.set_generator(Kind::Zero);
  checker.set_expectation(output_is(1, Matrix(1, 3), 0)).execs({{3, 3}});
  checker.set_expectation(output_is(1, Matrix(1, 10), 0)).execs({{4, 125, 10}});
  checker.set_expectation(output_is(1, {{std::sqrt(34.0L), 0}}, 3e-6))
      .execm({Matrix{{4, 1}, {4, 1}}});
}

LADNN_TEST(EveryType, KnownAnswers, SingularValuesOverTwelveDecades) {
  std::vector<Scalar> values(30);
  for (int i = 0; i < 30; ++i) values[i] = std::pow(1e-12L, i / 29.0L);
  const auto rotation = [&](uint64_t seed) {
    return factor_qr(
        generate_matrix(Kind::Gaussian, Structure::General, 30, 30, target.dtype, seed));
  };
  const Matrix a =
      rotation(1).apply(Op::None, rotation(2).apply(Op::None, Matrix::diagonal(values)).adjoint());
  const Matrix wanted = Matrix(1, 30, 1) * Matrix::diagonal(values);
  Checker<SVD>(target)
      .set_expectation([&](const Outcome& outcome) {
        // cuSOLVER's Jacobi drivers owe only the contract's bound, which the Checker holds them to.
        if (outcome.algorithm.name.starts_with("gesvdj")) return;
        output_is(1, wanted, 30 * limits_of(target.dtype).epsilon)(outcome);
      })
      .execm({a});
}

// Factoring the transpose gives 0 for the first unknown.
LADNN_TEST(Float32, KnownAnswers, SolvePivotsByRowsInEitherMemoryOrder) {
  const TensorLayout by_rows({2, 2}, target.dtype);
  for (const TensorLayout& layout : {by_rows, by_rows.dimshuffle({1, 0})}) {
    HostTensor a(layout);
    write_matrix(a.view(), 2, 0, {{2, 1}, {0x1p31L, 1}});
    Checker<Solve>(target)
        .set_expectation([](const Outcome& outcome) {
          expect_near(Matrix::diagonal({0x1p31L, 1}) * outcome.item().out[0], Matrix(2, 1, 1),
                      1e-6);
        })
        .exect({a, HostTensor({Matrix{{1, 2}}.adjoint()}, target.dtype)});
  }
}

LADNN_TEST(EveryType, KnownAnswers, NaNAndInfNeitherHangNorVanish) {
  Matrix ones(3, 3, 1);
  ones(1, 2) = kInf;
  const auto fails = info_is(kInfoNonFinite);
  Checker<SVD>(target).set_expectation(fails).execm({ones});
  Checker<SVD>(target)
      .set_param({.compute_uv = false})
      .set_expectation(fails)
      .execm({Matrix::diagonal({kNaN, 1})});
  Checker<SlogDet>(target).set_expectation(fails).execm(
      {Matrix{{-1, 2, 3}, {kNaN, 5, 6}, {7, 8, 10}}});
}

LADNN_TEST(EveryType, KnownAnswers, SemidefiniteMatrixHasNoCholeskyFactor) {
  Checker<Cholesky>(target).set_expectation(info_is(2)).execm({Matrix(2, 2, 1)});
}

LADNN_TEST(Float32, KnownAnswers, OnlyTheDeterminantItselfOverflows) {
  const auto det = [&](const Matrix& a, Real wanted, Real bound) {
    Checker<Det>(target).set_expectation(output_is(0, scalar(wanted), bound)).execm({a});
  };
  const Matrix doubled = Scalar(2) * Matrix::identity(200, 200);
  det(doubled, kInf, 0);
  Checker<SlogDet>(target).set_expectation(output_is(1, scalar(138.629L), 1e-3)).execm({doubled});
  det(Matrix::diagonal({0x1p100L, -0x1p100L}), -kInf, 0);
  det(Matrix::diagonal({0x1p100L, 0x1p100L, 0x1p-100L, 0x1p-100L}), 1, 0);
  det(Matrix(3, 3), 0, 0);
  det({{1e30, 1e30}, {1e-30, 2e-30}}, 1, 1e-6);
  det({{1e30, 1e30}, {1e-30, 0}}, -1, 1e-6);
}

LADNN_TEST(Float32, KnownAnswers, ResultThatOverflowsIsReported) {
  const auto overflows = info_is(kInfoOverflow);
  const Matrix a = Matrix::diagonal({1e-30, 1}), b = Matrix{{1e30, 1}}.adjoint();
  Checker<Solve>(target).set_expectation(overflows).execm({a, b});
  Checker<TriangularSolve>(target).set_expectation(overflows).execm({a, b});
  Checker<CholeskySolve>(target).set_expectation(overflows).execm({a, b});
  Checker<LUSolve>(target).set_expectation(overflows).execm({a, Matrix{{1, 2}}, b});
  Checker<MatrixInverse>(target).set_expectation(overflows).execm({Matrix::diagonal({1e-40, 1})});
  for (const int n : {2, 9, 33}) {
    Matrix large(n, n, 3e38);
    for (const Operation& operation : all_operations()) {
      if (!operation.is<SVD, Eigh, QR, Householder>()) continue;
      AnyChecker(target, operation).set_expectation(overflows).execm({large});
    }
    large(1, 0) = -3e38;
    Checker<LU>(target).set_expectation(overflows).execm({large});
  }
}

}  // namespace
}  // namespace ladnn::test
