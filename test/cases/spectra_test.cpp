// Structured matrices that are hard on a reduction or on a secular equation.
#include "harness/checker.h"

namespace ladnn::test {
namespace {

using Entry = std::function<Real(int64_t row, int64_t col)>;

Entry band(const std::function<Real(Real)>& diagonal, const std::function<Real(Real)>& off) {
  return [=](int64_t i, int64_t j) {
    if (i == j) return diagonal(static_cast<Real>(i));
    return i == j + 1 ? off(static_cast<Real>(j)) : 0;
  };
}

// Each gives the entries on and below the diagonal.
std::vector<Entry> structures(Real n, const Limits& limits) {
  const Real eps = limits.epsilon;
  const auto constant = [](Real value) { return [=](Real) { return value; }; };
  const auto falling = [=](Real to) { return [=](Real i) { return std::pow(to, i / n); }; };
  return {
      // What is left of these after a step shrinks until it underflows.
      [](int64_t, int64_t) { return 1; },
      [](int64_t i, int64_t j) { return (i + j) % 2; },
      [](int64_t i, int64_t j) { return i / 8 == j / 8 ? 1 : 0; },
      [](int64_t i, int64_t j) { return Real{1} / (i + j + 1); },
      [=](int64_t i, int64_t j) { return std::pow(limits.tiny, (i + j) / n); },
      [=](int64_t i, int64_t j) { return j == 0   ? std::sqrt(limits.tiny)
                                         : i == j ? 1
                                                  : 0; },
      // Nothing deflates, or everything nearly does.
      band(constant(2), constant(-1)),
      band(constant(0), constant(1)),
      band(constant(1), constant(eps)),
      band(constant(1), constant(8 * eps)),
      band([=](Real i) { return 1 + i * eps; }, constant(std::sqrt(eps))),
      band([=](Real i) { return std::fmod(i, 2); }, falling(eps * eps)),
      band(constant(0), [=](Real i) { return std::sqrt((i + 1) * (n - i - 1)); }),
      // Poles at every scale, and roots very close to zero.
      band(falling(eps), falling(eps)),
      band([=](Real i) { return falling(eps * eps)(n - i); }, constant(2 * eps)),
      band(constant(2 * eps), [=](Real i) { return std::fmod(i, 3) == 0 ? 1 : 2 * eps; }),
      band(constant(0.25), constant(1)),
  };
}

LADNN_TEST(EveryType, Spectra, StructuredMatrices) {
  const bool fast = target.device.is_cuda() && !gpu::is_emulated();
  for (const int64_t n : fast ? std::vector<int64_t>{65, 300} : std::vector<int64_t>{40}) {
    std::vector<Matrix> hermitian, general;
    for (const Entry& entry : structures(static_cast<Real>(n), limits_of(target.dtype))) {
      Matrix a(n, n);
      for (int64_t i = 0; i < n; ++i) {
        for (int64_t j = 0; j <= i; ++j) a(i, j) = a(j, i) = entry(i, j);
      }
      hermitian.push_back(a);
      general.push_back(a.triangle(true));
      if (fast) general.push_back(a);
    }
    // XsyevBatched does not converge on the chequerboard, and says so.
    Checker<Eigh>(target).set_others({}).set_single_run().exect(
        {HostTensor(hermitian, target.dtype)});
    Checker<SVD>(target).set_single_run().exect({HostTensor(general, target.dtype)});
  }
}

// The values, then the vectors of each factor as columns.
std::vector<Matrix> by_columns(const Item& item) {
  if (item.operation.is<Eigh>()) return item.out;
  return {item.out[1], item.out[0], item.out[2].adjoint()};
}

void expect_slices(const Target& target, const Operation& whole, const Operation& part,
                   int64_t first, const HostTensors& inputs) {
  const auto all = whole.create(target.device.handle()), some = part.create(target.device.handle());
  const auto layouts = with_outputs(*some, layouts_of(inputs));
  for (const AlgorithmInfo& algorithm : algorithms_to_test(*some, layouts)) {
    const Context context(algorithm.name + " on " + layouts[0].to_string());
    all->execution_policy().algorithm = some->execution_policy().algorithm = algorithm.name;
    const HostTensors full = GuardedCall(target.device, *all, inputs).run();
    const HostTensors cut = GuardedCall(target.device, *some, inputs).run();
    for (int64_t i = 0; i < layouts[0].shape[0]; ++i) {
      const Item item(part, views_of(inputs), views_of(cut), i);
      expect_equal(item.info, 0);
      const auto got = by_columns(item);
      const auto wanted = by_columns({whole, views_of(inputs), views_of(full), i});
      for (size_t j = 0; j < got.size(); ++j) {
        const Real bound = 30 * item.limits.epsilon * std::max<Real>(wanted[j].max_abs(), 1);
        for (int64_t col = 0; col < got[j].cols(); ++col) {
          expect_near(got[j].column(col), wanted[j].column(first + col), bound);
        }
      }
    }
  }
}

// Even within a cluster, a subset has the very vectors that the whole decomposition has.
LADNN_TEST(EveryType, Spectra, SubsetIsASliceOfTheWhole) {
  if (!target.device.is_cuda()) return skip("it is a promise of the CUDA algorithms");
  const int64_t n = gpu::is_emulated() ? 67 : 150;
  const auto inputs = [&](Structure structure, int64_t rows, int64_t cols) {
    std::vector<Matrix> matrices;
    for (const Kind kind : {Kind::ClusteredSpectrum, Kind::RankDeficient}) {
      matrices.push_back(generate_matrix(kind, structure, rows, cols, target.dtype, 1));
    }
    return HostTensors{HostTensor(matrices, target.dtype)};
  };
  const IndexRange middle{20, 55}, last{n - 1, n - 1};
  for (const IndexRange& range : {middle, last}) {
    expect_slices(target, Operation::of<Eigh>(), Operation::of<Eigh>({.subset_by_index = range}),
                  range.first, inputs(Structure::Hermitian, n, n));
  }
  expect_slices(target, Operation::of<SVD>(), Operation::of<SVD>({.subset_by_index = middle}),
                middle.first, inputs(Structure::General, n - 5, n));
}

}  // namespace
}  // namespace ladnn::test
