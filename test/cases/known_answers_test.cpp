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

using enum HermitianFunctionParam::Function;

// `a` on the diagonal of a larger matrix, the rest of which is `rest`, to reach other algorithms.
Matrix padded(const Matrix& a, int64_t extra, Scalar rest) {
  Matrix result = rest * Matrix::identity(a.rows() + extra, a.cols() + extra);
  for (int64_t i = 0; i < a.rows(); ++i) {
    for (int64_t j = 0; j < a.cols(); ++j) result(i, j) = a(i, j);
  }
  return result;
}
constexpr std::array<int64_t, 3> kPaddings{0, 9, 32};

Real epsilons(const Target& target, Real count) { return count * limits_of(target.dtype).epsilon; }

LADNN_TEST(EveryType, KnownAnswers, MatrixFunctions) {
  // The matrix with these eigenvalues for the vectors (1, 1) and (1, -1).
  const auto with = [](Real x, Real y) {
    return Real{0.5} * Matrix{{x + y, x - y}, {x - y, x + y}};
  };
  for (const int64_t extra : kPaddings) {
    const auto gives = [&](const HermitianFunctionParam& param, Real x, Real y, Real fx, Real fy) {
      Checker<HermitianFunction>(target)
          .set_param(param)
          .set_expectation(output_is(0, padded(with(fx, fy), extra, fx),
                                     epsilons(target, 30 * std::max(std::fabs(fx), std::fabs(fy)))))
          .execm({padded(with(x, y), extra, x)});
    };
    gives({Sqrt}, 9, 1, 3, 1);
    gives({Log}, 9, 1, std::log(9.0L), 0);
    gives({Exp}, 1, -1, std::exp(1.0L), std::exp(-1.0L));
    gives({Power, -0.5}, 4, 1, 0.5, 1);
    gives({Power, 3}, 2, -1, 8, -1);
    gives({Power, -2}, -2, 1, 0.25, 1);
    gives({Power, 0}, 0, 0, 1, 1);
    gives({Sqrt}, 0, 0, 0, 0);
    gives({.function = Log, .floor = 1}, 4, -4, std::log(4.0L), 0);
    gives({.function = Power, .exponent = -0.5, .floor = 0.25}, 0, 0, 2, 2);
  }
}

LADNN_TEST(EveryType, KnownAnswers, LogarithmOfSubnormalEigenvalues) {
  const Real small = limits_of(target.dtype).tiny / 4096;
  for (const int64_t n : {2, 9}) {
    const Matrix identity = Matrix::identity(n, n);
    Checker<HermitianFunction>(target)
        .set_param({Log})
        .set_expectation(output_is(0, std::log(small) * identity, 1e-4))
        .execm({small * identity});
  }
}

LADNN_TEST(EveryType, KnownAnswers, DomainsOfMatrixFunctions) {
  for (const int64_t extra : kPaddings) {
    const auto gives = [&](const HermitianFunctionParam& param, Real least, int32_t info) {
      Checker<HermitianFunction>(target)
          .set_param(param)
          .set_expectation(info_is(info))
          .execm({padded(Matrix::diagonal({least, 1}), extra, 1)});
    };
    gives({Sqrt}, -epsilons(target, 8), kInfoSuccess);
    gives({Power, 0.3}, -epsilons(target, 8), kInfoSuccess);
    gives({Sqrt}, -epsilons(target, 200), kInfoOutsideDomain);
    gives({Power, 1.5}, -1, kInfoOutsideDomain);
    gives({Log}, -epsilons(target, 8), kInfoOutsideDomain);
    gives({Log}, 0, kInfoOutsideDomain);
    gives({Power, -1}, 0, kInfoOutsideDomain);
    gives({.function = Log, .floor = 0}, -1, kInfoOutsideDomain);
    gives({Exp}, 1000, kInfoOverflow);
    gives({Exp}, -1000, kInfoSuccess);
  }
}

// The spectrum lies outside the type's range, but the results lie inside.
LADNN_TEST(EveryType, KnownAnswers, OnlyTheResultOfAFunctionCanOverflow) {
  const Real large = limits_of(target.dtype).huge * 0.75L, root = std::sqrt(0.5L);
  for (const int64_t extra : kPaddings) {
    const Matrix definite = large * padded({{1, 0.5}, {0.5, 1}}, extra, 1);
    const Matrix turned = large * padded({{1, 1}, {-1, 1}}, extra, 1);
    for (const HermitianFunctionParam& param :
         {HermitianFunctionParam{Sqrt}, {Log}, {Power, 1}, {Power, -0.5}}) {
      Checker<HermitianFunction>(target)
          .set_param(param)
          .set_expectation(info_is(0))
          .execm({definite});
    }
    for (const double exponent : {1, -1}) {
      Checker<HermitianFunction>(target)
          .set_param({Power, exponent})
          .set_expectation(info_is(0))
          .execm({Real{-1} * definite});
    }
    Checker<HermitianFunction>(target)
        .set_param({Power, 1e6})
        .set_expectation(output_is(0, Real{0} * definite, 0))
        .execm({limits_of(target.dtype).tiny * padded({{0.75, 0.5}, {0.5, 0.75}}, extra, 0)});
    Checker<Polar>(target)
        .set_param({.compute_h = false})
        .set_expectation(output_is(0, padded({{root, root}, {-root, root}}, extra, 1), 1e-5))
        .execm({turned});
    Checker<Polar>(target).set_expectation(info_is(kInfoOverflow)).execm({turned});
    Checker<Polar>(target).set_expectation(info_is(0)).execm({definite});
    const Matrix identity = Matrix::identity(2 + extra, 2 + extra);
    Checker<LeastSquares>(target)
        .set_expectation(output_is(0, identity, 1e-5))
        .execm({turned, turned});
    Checker<PseudoInverse>(target)
        .set_expectation(output_is(1, scalar(2 + extra), 0))
        .execm({turned});
    Checker<GeneralizedEigh>(target)
        .set_expectation(output_is(0, Matrix(1, 2 + extra, 1), 1e-5))
        .execm({definite, definite});
  }
}

LADNN_TEST(EveryType, KnownAnswers, PolarFactorsAndNearestRotations) {
  const Matrix turn{{0, -1, 0}, {1, 0, 0}, {0, 0, 1}}, stretch = Matrix::diagonal({4, 3, -1});
  for (const int64_t extra : kPaddings) {
    const auto gives = [&](const PolarParam& param, size_t output, const Matrix& wanted,
                           Real rest) {
      Checker<Polar>(target)
          .set_param(param)
          .set_expectation(output_is(output, padded(wanted, extra, rest), epsilons(target, 400)))
          .execm({padded(turn * stretch, extra, 128)});
    };
    gives({}, 0, turn * Matrix::diagonal({1, 1, -1}), 1);
    gives({}, 1, Matrix::diagonal({4, 3, 1}), 128);
    gives({.left = true}, 1, Matrix::diagonal({3, 4, 1}), 128);
    gives({.nearest_rotation = true}, 0, turn, 1);
    gives({.nearest_rotation = true}, 1, stretch, 128);
  }
}

// Equal singular values share the turn that cancels the determinant's phase.
LADNN_TEST(EveryType, KnownAnswers, NearestRotationToAMultipleOfTheIdentity) {
  const Real pi = std::acos(-1.0L);
  for (const int64_t n : {1, 2, 3, 4, 11, 33}) {
    const Matrix identity = Matrix::identity(n, n);
    Checker<Polar> checker(target);
    checker.set_param({.nearest_rotation = true});
    Matrix mirror = identity;
    mirror(0, 0) = -1;
    checker.execm({Real{-1} * identity}).execm({mirror});
    if (!is_complex(target.dtype)) continue;
    checker.execm({std::polar(2.0L, 0.9999L * pi / n) * identity});
    checker.set_expectation(output_is(0, identity, epsilons(target, 100)))
        .execm({std::polar(2.0L, -0.8L * pi / n) * identity});
  }
}

LADNN_TEST(EveryType, KnownAnswers, RankDeficientInputGetsTheShortestSolution) {
  const Matrix a{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  const Matrix projection = 1 / Real{6} * Matrix{{5, 2, -1}, {2, 2, 2}, {-1, 2, 5}};
  for (const int64_t extra : kPaddings) {
    const auto with_rank = [&](Real rank, const Matrix& wanted) {
      return [=](const Outcome& outcome) {
        output_is(0, padded(wanted, extra, 0), epsilons(target, 100))(outcome);
        expect_near(outcome.item().out[1], scalar(rank), 0);
      };
    };
    Checker<LeastSquares>(target)
        .set_expectation(with_rank(2, projection))
        .execm({padded(a, extra, 0), padded(a, extra, 0)});
    Checker<PseudoInverse>(target)
        .set_expectation(with_rank(1, 1 / Real{34} * Matrix{{4, 4}, {1, 1}}))
        .execm({padded({{4, 1}, {4, 1}}, extra, 0)});
  }
}

LADNN_TEST(EveryType, KnownAnswers, CutOffDropsAValueThatEqualsIt) {
  for (const int64_t extra : kPaddings) {
    const Matrix a = padded(Matrix::diagonal({4, 1, 0x1p-12L}), extra, 0);
    for (const auto& [rcond, rank] :
         {std::pair{1e-5, 3}, {0.2, 2}, {0.25, 1}, {1, 0}, {1e300, 0}}) {
      Checker<PseudoInverse>(target)
          .set_param({rcond})
          .set_expectation(output_is(1, scalar(rank), 0))
          .execm({a});
    }
    Checker<PseudoInverse>(target)
        .set_param({0})
        .set_expectation(output_is(1, scalar(0), 0))
        .execm({Real{0} * a});
  }
}

LADNN_TEST(EveryType, KnownAnswers, RightHandSidesKeepTheirOwnScales) {
  const Limits limits = limits_of(target.dtype);
  const Matrix scales = Matrix::diagonal({limits.huge / 1024, limits.tiny * 1024, 0, 1});
  for (const auto& [m, n] : {std::pair{3, 2}, {2, 3}, {12, 9}, {9, 12}, {70, 33}, {33, 40}}) {
    const auto gaussian = [&](int64_t rows, int64_t cols) {
      return generate_matrix(Kind::Gaussian, Structure::General, rows, cols, target.dtype, cols);
    };
    Checker<LeastSquares>(target)
        .set_expectation(info_is(0))
        .execm({gaussian(m, n), gaussian(m, 4) * scales});
  }
}

LADNN_TEST(EveryType, KnownAnswers, GeneralizedEigenvalues) {
  const Matrix a{{2, 1}, {1, 2}}, b{{2, -1}, {-1, 2}};
  Checker<GeneralizedEigh> checker(target);
  checker.set_expectation(output_is(0, {{1 / Real{3}, 3}}, epsilons(target, 30))).execm({a, b});
  const Real x = 1 / std::sqrt(6.0L), y = std::sqrt(0.5L);
  checker.set_expectation(output_is(1, {{x, y}, {-x, y}}, epsilons(target, 30))).execm({a, b});
  // Unknowns in very different units.
  const Real unit = std::pow(limits_of(target.dtype).huge, 0.4L);
  for (const int64_t extra : kPaddings) {
    const auto in_units = [&](const Matrix& m) {
      const Matrix units = Matrix::diagonal({unit, 1 / unit});
      return padded(units * m * units, extra, 1);
    };
    checker.set_expectation(info_is(0)).execm({in_units(a), in_units(b)});
    const Matrix singular = padded(Matrix(2, 2, 1), extra, 1);
    checker.set_expectation(info_is(2)).execm({padded(a, extra, 1), singular});
    checker.set_expectation(info_is(kInfoNonFinite))
        .execm({padded({{1, 0}, {kNaN, 1}}, extra, 1), singular});
  }
}

LADNN_TEST(Float32, KnownAnswers, SingularValuesInSixteenBits) {
  Checker<SVD>(target)
      .set_dtype(DType::BFloat16)
      .set_expectation(output_is(1, {{std::sqrt(54.0L), 1}}, 0x1p-6L))
      .execm({Matrix{{0, 1, 2}, {3, 4, 5}}});
  Checker<SVD>(target)
      .set_dtype(DType::Float16)
      .set_expectation(output_is(1, {{60000, 60000}}, 0))
      .execm({Matrix::diagonal({60000, 60000})});
}

}  // namespace
}  // namespace ladnn::test
