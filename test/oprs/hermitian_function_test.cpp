#include "harness/sweep.h"

namespace ladnn::test {
namespace {

using enum HermitianFunctionParam::Function;

[[maybe_unused]] const bool kSweeps =
    register_sweeps<HermitianFunction>({{},
                                        {.function = Log, .upper = true},
                                        {.function = Exp},
                                        {.function = Power, .exponent = -0.25, .floor = 0x1p-10},
                                        {.function = Power, .exponent = 1.5, .upper = true},
                                        {.function = Power, .exponent = 3},
                                        {.function = Power, .exponent = -1},
                                        {.function = Sqrt, .floor = 0}},
                                       {.built_on_others = true});

LADNN_TEST(EveryType, HermitianFunction, ExponentialBySquaring) {
  auto checker = Checker<HermitianFunction>(target).set_param({.function = Exp, .upper = true});
  checker.set_others({"squaring"}).execs({{16, 17, 17}});
  const int64_t largest =
      size_in_bytes(target.dtype) == 4 ? 128 : 128 - 4 * size_in_bytes(target.dtype);
  for (const int64_t n : {int64_t{35}, largest})
    checker.set_generator(Kind::Gaussian).execs({{1, n, n}});
}

// Squaring must lose neither a small eigenvalue beside a huge one, nor a result far below 1.
LADNN_TEST(EveryType, HermitianFunction, ExponentialKeepsWhatDecays) {
  constexpr int64_t kSide = 18;
  Matrix stiff = Matrix::identity(kSide, kSide), heat(kSide, kSide);
  stiff(0, 0) = -1e30;
  for (int64_t i = 0; i + 1 < kSide; ++i) {
    heat(i, i + 1) = heat(i + 1, i) = 100;
    for (const int64_t end : {i, i + 1}) heat(end, end) -= 100;
  }
  auto checker = Checker<HermitianFunction>(target).set_param({.function = Exp});
  checker.execm({heat}).execm({heat - Scalar(50) * Matrix::identity(kSide, kSide)});
  Matrix wanted = Scalar(std::exp(1.0L)) * Matrix::identity(kSide, kSide);
  wanted(0, 0) = 0;
  checker
      .set_expectation(
          [&](const Outcome& outcome) { expect_near(outcome.item().out[0], wanted, 1e-4); })
      .execm({stiff});
}

}  // namespace
}  // namespace ladnn::test
