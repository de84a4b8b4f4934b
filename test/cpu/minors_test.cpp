// Small real determinants, on both sides of the limits at which minors give way to elimination.
#include <gtest/gtest.h>

#include "harness/checker.h"

namespace ladnn::test {
namespace {

Matrix gaussian(int64_t rows, int64_t cols, DType dtype, uint64_t seed) {
  return generate_matrix(Kind::Gaussian, Structure::General, rows, cols, dtype, seed);
}

template <class Make>
void check_family(int count, Make make, const AnyChecker::Expectation& expectation = {}) {
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    for (const int n : {2, 3, 4}) {
      std::vector<Matrix> matrices(count);
      for (int i = 0; i < count; ++i) matrices[i] = make(n, dtype, i);
      const Target target{Device::shared(HandleType::CPU), dtype};
      Checker<Det>(target).set_expectation(expectation).exect({{matrices, dtype}});
      Checker<SlogDet>(target).set_expectation(expectation).exect({{matrices, dtype}});
    }
  }
}

TEST(CpuMinors, NearEveryLowerRank) {
  check_family(600, [](int n, DType dtype, int i) {
    const int rank = 1 + i % (n - 1);
    const Real distance = std::pow(limits_of(dtype).epsilon, static_cast<Real>(i) / 500);
    return gaussian(n, rank, dtype, i) * gaussian(rank, n, dtype, i + 1000) +
           Scalar(distance) * gaussian(n, n, dtype, i + 2000);
  });
}

TEST(CpuMinors, RowsOfEveryScale) {
  check_family(13 * 13 * 13, [](int n, DType dtype, int i) {
    Matrix a = gaussian(n, n, dtype, i);
    for (int row = 0, digits = i; row < n; ++row, digits = row == 3 ? i : digits / 13) {
      const Real scale = std::pow(limits_of(dtype).huge, static_cast<Real>(digits % 13 - 6) / 7);
      for (int col = 0; col < n; ++col) a(row, col) *= scale;
    }
    return a;
  });
}

TEST(CpuMinors, EqualRowsGiveExactlyZero) {
  constexpr int kCount = 96;
  const auto make = [](int n, DType dtype, int i) {
    Matrix a = gaussian(n, n, dtype, i);
    const int from = i % n, to = (from + 1 + i / n % (n - 1)) % n;
    for (int col = 0; col < n; ++col) a(to, col) = a(from, col);
    return a;
  };
  check_family(kCount, make, [](const Outcome& outcome) {
    // LAPACK multiplies by reciprocals, which leaves rounding noise.
    if (outcome.algorithm.name == "getrf") return;
    for (int i = 0; i < kCount; ++i) expect_near(outcome.item(i).out[0], Matrix(1, 1), 0);
  });
}

}  // namespace
}  // namespace ladnn::test
