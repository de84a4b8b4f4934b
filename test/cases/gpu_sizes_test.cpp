// Sizes that only a real GPU reaches in a test's time.
#include <algorithm>
#include <numeric>

#include "harness/checker.h"
#include "support/random.h"
#include "support/spectral_ratio.h"

namespace ladnn::test {
namespace {

bool has_real_gpu(const Target& target) {
  const bool real = target.device.is_cuda() && !gpu::is_emulated();
  if (!real) skip("it needs a GPU");
  return real;
}

LADNN_TEST(EveryType, GpuSizes, EighOfHardMatrices) {
  if (!has_real_gpu(target)) return;
  Checker<Eigh>(target).set_others({"tridiagonal_invariant"}).execs({{kMixedPeriod, 190, 190}});
  for (const int64_t n : {257, 521}) {
    Checker<Eigh>(target)
        .set_param({.upper = n > 512})
        .set_others({})
        .set_single_run()
        .execs({{kMixedPeriod, n, n}});
  }
  Checker<Eigh>(target)
      .set_others({})
      .set_single_run()
      .set_sample(2 * kMixedPeriod)
      .execs({{900, 100, 100}});
}

LADNN_TEST(EveryType, GpuSizes, SVDOfHardMatrices) {
  if (!has_real_gpu(target)) return;
  Checker<SVD>(target)
      .set_others({"qr_first", "bidiagonal_invariant", "qr_first_invariant"})
      .execs({{kMixedPeriod, 190, 170}});
  Checker<SVD>(target).set_single_run().execs({{kMixedPeriod, 385, 385}});
  Checker<SVD>(target).set_single_run().execs({{kMixedPeriod, 1500, 90}});
  Checker<SVD>(target).set_single_run().set_sample(2 * kMixedPeriod).execs({{900, 100, 100}});
  for (const int64_t m : {70, 257}) {
    Checker<SVD>(target)
        .set_param({.full_matrices = true})
        .set_single_run()
        .execs({{kMixedPeriod, m, 300}});
  }
}

LADNN_TEST(EveryType, GpuSizes, PanelsOfHardMatrices) {
  if (!has_real_gpu(target)) return;
  Checker<Householder>(target)
      .set_others({"panels"})
      .set_single_run()
      .execs({{kMixedPeriod, 2101, 131}})
      .execs({{kMixedPeriod, 259, 400}});
}

LADNN_TEST(EveryType, GpuSizes, FewValuesOfHardMatrices) {
  if (!has_real_gpu(target)) return;
  for (const IndexRange& range : {IndexRange{0, 0}, {29, 31}, {61, 64}}) {
    Checker<Eigh>(target)
        .set_param({.compute_v = false, .subset_by_index = range})
        .set_others({})
        .set_sample(2 * kMixedPeriod)
        .execs({{500, 65, 65}});
    Checker<SVD>(target)
        .set_param({.compute_uv = false, .subset_by_index = range})
        .set_others({})
        .set_sample(2 * kMixedPeriod)
        .execs({{500, 65, 66}});
  }
}

LADNN_TEST(EveryType, GpuSizes, SignsOfLongVectors) {
  if (!has_real_gpu(target)) return;
  Checker<SVD>(target).set_single_run().execs({{kMixedPeriod, 20001, 7}}).execs({{2, 5, 20001}});
}

LADNN_TEST(EveryType, GpuSizes, SolversOfHardMatrices) {
  if (!has_real_gpu(target)) return;
  for (const Operation& operation : all_operations()) {
    if (operation.is<Eigh, SVD, MatrixAdd>()) continue;
    AnyChecker(target, operation)
        .set_others({})
        .set_single_run()
        .exec_sized(kMixedPeriod, 129, 129, 35);
  }
}

// The emulator runs the links of a chain one after another, so only a GPU makes them wait.
LADNN_TEST(EveryType, GpuSizes, LinksOfAChainWaitForOneAnother) {
  if (!has_real_gpu(target)) return;
  for (const Operation& operation :
       {Operation::of<Cholesky>(), Operation::of<Cholesky>({.upper = true}),
        Operation::of<CholeskySolve>(), Operation::of<LUSolve>({.op = Op::Adjoint}),
        Operation::of<TriangularSolve>({.upper = true})}) {
    AnyChecker checker(target, operation);
    checker.set_others({"tiled", "chained", "chained_columns"}).set_generator(Kind::Gaussian);
    checker.exec_sized(1, 224, 224, 35);
    checker.set_sample(4).exec_sized(40, 99, 99, 5);
  }
}

LADNN_TEST(Cuda, GpuSizes, SolverWorkspaceIsInProportion) {
  const std::vector<std::array<int64_t, 3>> sizes{
      {16384, 33, 33}, {640, 512, 512}, {1, 1024, 1024}};
  for (const Operation& operation : all_operations()) {
    if (is_spectral(operation)) continue;
    const auto opr = operation.create(target.device.handle());
    for (const auto& [batch, m, n] : sizes) {
      const Context context(operation.to_string() + ", n = " + std::to_string(n));
      const auto layouts =
          with_outputs(*opr, input_layouts(operation, target.dtype, {batch}, m, n));
      size_t bound = size_t{64} << 20;
      for (const TensorLayout& layout : layouts) bound += 3 * layout.span().dist_byte();
      LADNN_EXPECT(opr->get_workspace_in_bytes(layouts) <= bound);
    }
  }
}

LADNN_TEST(Cuda, GpuSizes, SpectralWorkspaceIsInProportion) {
  const std::vector<Operation> operations{
      Operation::of<Eigh>(),
      Operation::of<Eigh>({.compute_v = false}),
      Operation::of<SVD>(),
      Operation::of<SVD>({.full_matrices = true}),
      Operation::of<SVD>({.compute_uv = false}),
      Operation::of<Eigh>({.subset_by_index = IndexRange{0, 1}}),
      Operation::of<SVD>({.subset_by_index = IndexRange{0, 1}}),
      Operation::of<HermitianFunction>(),
      Operation::of<GeneralizedEigh>(),
      Operation::of<Polar>(),
      Operation::of<LeastSquares>(),
      Operation::of<PseudoInverse>()};
  const std::vector<std::array<int64_t, 3>> sizes{
      {16384, 33, 33}, {16384, 64, 64},  {9000, 40, 3},    {64, 600, 600},
      {8, 601, 1300},  {1, 11008, 4096}, {1, 19000, 19000}};
  for (const Operation& operation : operations) {
    const auto opr = operation.create(target.device.handle());
    for (const DType dtype : {DType::Float32, DType::Complex128}) {
      for (const auto& [batch, m, n] : sizes) {
        // Only cuBLAS has a triangular solve this large.
        if (gpu::is_emulated() && operation.is<GeneralizedEigh>() && m > 4096) continue;
        const auto layouts = with_outputs(*opr, input_layouts(operation, dtype, {batch}, m, n));
        const Context context(operation.to_string() + " on " + layouts[0].to_string());
        size_t bound = size_t{64} << 20;
        for (const TensorLayout& layout : layouts) bound += 10 * layout.span().dist_byte();
        // It holds singular vectors, which no output shows.
        if (operation.is<LeastSquares>()) bound += 10 * layouts[0].span().dist_byte();
        LADNN_EXPECT(opr->get_workspace_in_bytes(layouts) <= bound);
        LADNN_EXPECT(
            contains(opr->get_algorithm_info_heuristic(layouts).attributes, Attribute::CAPTURABLE));
      }
    }
  }
}

float* floats(HostTensor& tensor) { return static_cast<float*>(tensor.view().ptr); }

// Valid for every operator. A matrix is symmetric with a heavy diagonal, and no row is swapped.
HostTensor plain_input(const TensorLayout& layout, Real diagonal) {
  HostTensor tensor(layout);
  const int64_t cols = layout.shape[layout.ndim - 1], rows = layout.total_nr_elems() / cols;
  if (layout.dtype == DType::Int32) {
    std::iota(static_cast<int32_t*>(tensor.view().ptr),
              static_cast<int32_t*>(tensor.view().ptr) + cols, 1);
    return tensor;
  }
  Random random(cols);
  float* values = floats(tensor);
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < (rows == cols ? i + 1 : cols); ++j) {
      const Real entry = (random.uniform() - 0.5) / cols + (i == j ? diagonal : 0);
      values[i * cols + j] = static_cast<float>(entry);
      if (rows == cols) values[j * cols + i] = values[i * cols + j];
    }
  }
  return tensor;
}

HostTensors run_and_replay(Device& device, const Operation& operation, const HostTensors& inputs) {
  const auto opr = operation.create(device.handle());
  const AlgorithmInfo chosen =
      opr->get_algorithm_info_heuristic(with_outputs(*opr, layouts_of(inputs)));
  LADNN_EXPECT(contains(chosen.attributes, Attribute::CAPTURABLE));
  GuardedCall call(device, *opr, inputs);
  HostTensors outputs = call.run_as_graph();
  LADNN_EXPECT(same_bits(call.run(), outputs));
  if (operation.has_info()) expect_equal(*static_cast<int32_t*>(outputs.back().view().ptr), 0);
  return outputs;
}

bool register_replays() {
  for (const Operation& operation : all_operations()) {
    register_test("Replay", std::string(operation.name()), Scope::Cuda, [=](const Target& target) {
      if (!has_real_gpu(target)) return;
      for (const int64_t n : {513, 1500, 4096}) {
        const Context context("n = " + std::to_string(n));
        HostTensors inputs;
        for (const TensorLayout& layout : input_layouts(operation, target.dtype, {}, n, n, 8)) {
          inputs.push_back(plain_input(layout, 1));
        }
        run_and_replay(target.device, operation, inputs);
      }
    });
  }
  return true;
}
[[maybe_unused]] const bool kReplays = register_replays();

// Products with one random vector show a wrong factor of n columns in one pass over it.
class Probe {
 public:
  using Vector = std::vector<double>;

  explicit Probe(int64_t n) : x(n), n_(n) {
    Random random(1);
    for (double& entry : x) entry = static_cast<double>(random.uniform() - 0.5);
  }

  Vector times(HostTensor& matrix, Op op, const Vector& vector) const {
    const float* a = floats(matrix);
    const int64_t rows = matrix.layout().shape[0];
    Vector result(op == Op::None ? rows : n_);
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < n_; ++j) {
        result[op == Op::None ? i : j] += a[i * n_ + j] * vector[op == Op::None ? j : i];
      }
    }
    return result;
  }
  Vector scaled(HostTensor& values, Vector vector) const {
    for (int64_t i = 0; i < n_; ++i) vector[i] *= floats(values)[i];
    return vector;
  }
  /// Within n epsilons in the 2-norm.
  void expect_close(const Vector& got, const Vector& wanted) const {
    double error = 0, size = 0;
    for (size_t i = 0; i < got.size(); ++i) {
      error = std::hypot(error, got[i] - wanted[i]), size = std::hypot(size, wanted[i]);
    }
    LADNN_EXPECT(error <= n_ * limits_of(DType::Float32).epsilon * size);
  }
  void expect_orthogonal(HostTensor& q) const {
    expect_close(times(q, Op::Transpose, times(q, Op::None, x)), x);
  }

  Vector x;

 private:
  int64_t n_;
};

LADNN_TEST(Cuda, GpuSizes, EighOfOrder8192) {
  if (!has_real_gpu(target)) return;
  constexpr int64_t kOrder = 8192;
  HostTensors in{plain_input({{kOrder, kOrder}, target.dtype}, 0)};
  HostTensors out = run_and_replay(target.device, Operation::of<Eigh>(), in);
  const Probe probe(kOrder);
  probe.expect_close(probe.times(out[1], Op::None,
                                 probe.scaled(out[0], probe.times(out[1], Op::Transpose, probe.x))),
                     probe.times(in[0], Op::None, probe.x));
  probe.expect_orthogonal(out[1]);
  LADNN_EXPECT(std::is_sorted(floats(out[0]), floats(out[0]) + kOrder));
}

// A square that spills; a tall one; and columns too long for the registers of a single pass.
LADNN_TEST(Cuda, GpuSizes, SVDOfThousandsOfRows) {
  if (!has_real_gpu(target)) return;
  for (const auto [m, n] : {std::array<int64_t, 2>{4096, 4096}, {11008, 4096}, {8500, 8300}}) {
    const Context context(std::to_string(m) + " rows");
    HostTensors in{plain_input({{m, n}, target.dtype}, 0)};
    HostTensors out = run_and_replay(target.device, Operation::of<SVD>(), in);
    const Probe probe(n);
    probe.expect_close(
        probe.times(out[0], Op::None, probe.scaled(out[1], probe.times(out[2], Op::None, probe.x))),
        probe.times(in[0], Op::None, probe.x));
    probe.expect_orthogonal(out[0]);
    probe.expect_orthogonal(out[2]);
  }
}

}  // namespace
}  // namespace ladnn::test
