// The choice of instruction set, and what lanes must not do to one another.
#include <gtest/gtest.h>

#include <algorithm>

#include "harness/checker.h"

namespace ladnn::test {
namespace {

constexpr std::array kTypes{DType::Float32, DType::Float64, DType::Complex64, DType::Complex128};

Device& cpu() { return Device::shared(HandleType::CPU); }

// An emulator's test names the set that its processor must get.
std::string widest_algorithm() {
  if (const char* name = std::getenv("LADNN_TEST_WIDEST")) return name;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl")) return "lanes_avx512";
  return __builtin_cpu_supports("avx2") ? "lanes_avx2" : "lanes_sse2";
#else
  return "lanes";
#endif
}

TEST(CpuLanes, TheWidestInstructionSetIsTheDefault) {
  for (const Operation& operation : all_operations()) {
    if (operation.is<MatrixAdd>()) continue;
    for (const DType dtype : kTypes) {
      for (const int64_t n : {3, 6}) {
        AnyChecker({cpu(), dtype}, operation)
            .set_single_run()
            .set_expectation([](const Outcome& outcome) {
              EXPECT_EQ(outcome.algorithm.name, widest_algorithm());
            })
            .exec_sized(kMixedPeriod, n, n);
      }
    }
  }
}

HostTensors matrix_alone(const HostTensors& tensors, int64_t index) {
  HostTensors alone;
  for (const HostTensor& tensor : tensors) {
    TensorLayout layout = tensor.layout();
    if (layout.total_nr_elems() > 0) layout.shape[0] = 1;
    const std::span bytes = alone.emplace_back(layout).bytes();
    std::ranges::copy(tensor.bytes().subspan(index * bytes.size(), bytes.size()), bytes.begin());
  }
  return alone;
}

// Two whole vectors of the widest set and a ragged end, in which every kind has other neighbours.
TEST(CpuLanes, EachMatrixHasTheBitsThatItHasAlone) {
  constexpr int64_t kBatch = 37;
  // From 9 rows or columns on, a lone real matrix has kernels of its own. A complex one always has.
  constexpr std::array<int64_t, 3> kSizes[] = {{2, 2, 2},  {3, 3, 1},   {4, 4, 4},    {5, 5, 1},
                                               {8, 8, 1},  {8, 8, 3},   {11, 11, 19}, {19, 9, 2},
                                               {5, 18, 1}, {19, 19, 1}, {32, 32, 1},  {35, 35, 50}};
  for (const Operation& operation : all_operations()) {
    for (const DType dtype : kTypes) {
      for (const auto [m, n, r] : kSizes) {
        const bool needs_square = operation.signature().inputs[0].axes == "nn" ||
                                  (m < n && operation.is<HouseholderProduct>());
        if ((m != n && needs_square) || (is_complex(dtype) && m > 20)) continue;
        const auto opr = operation.create(cpu().handle());
        const auto layouts = input_layouts(operation, dtype, {kBatch}, m, n, r);
        const HostTensors inputs = Generator{Kind::Mixed}.inputs(operation, layouts);
        for (const AlgorithmInfo& each : algorithms_to_test(*opr, with_outputs(*opr, layouts))) {
          if (!contains(each.attributes, Attribute::BATCH_INVARIANT)) continue;
          opr->execution_policy().algorithm = each.name;
          const HostTensors together = GuardedCall(cpu(), *opr, inputs).run();
          for (int64_t i = 0; i < kBatch; ++i) {
            const HostTensors alone = GuardedCall(cpu(), *opr, matrix_alone(inputs, i)).run();
            ASSERT_TRUE(same_bits(alone, matrix_alone(together, i)))
                << each.name << " on " << operation.to_string() << layouts[0].to_string() << ": "
                << i;
          }
        }
      }
    }
  }
}

// Several blocks of rows, and a part of one.
TEST(CpuLanes, LargeMatricesGoOneByOne) {
  Device serial(HandleType::CPU);
  serial.handle().set_parallel_for(1, {});
  const auto check = [&](const Operation& operation, DType dtype, int64_t m, int64_t n) {
    AnyChecker({serial, dtype}, operation)
        .set_generator(Kind::Gaussian)
        .set_single_run()
        .exec_sized(1, m, n);
  };
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    check(Operation::of<Cholesky>({.upper = dtype == DType::Float64}), dtype, 275, 275);
    check(Operation::of<LU>(), dtype, 275, 261);
    check(Operation::of<LU>(), dtype, 131, 275);
  }
  check(Operation::of<Cholesky>({.upper = true}), DType::Complex64, 141, 141);
  check(Operation::of<LU>(), DType::Complex64, 150, 141);
}

TEST(CpuLanes, FactorsOfAnySizeAreReadInPlaceForFewColumns) {
  if (widest_algorithm() == "lanes_sse2") GTEST_SKIP() << "SSE2 takes no matrix one by one";
  const auto check = [&](const Operation& operation, DType dtype, int64_t n, int64_t columns) {
    AnyChecker({cpu(), dtype}, operation)
        .set_generator(Kind::Gaussian)
        .set_single_run()
        .set_expectation(
            [](const Outcome& outcome) { EXPECT_EQ(outcome.algorithm.name, widest_algorithm()); })
        .exec_sized(1, n, n, columns);
  };
  check(Operation::of<TriangularSolve>(), DType::Float32, 1029, 1);
  for (const DType dtype : kTypes) {
    for (const int64_t columns : {1, 2, 7}) {
      check(Operation::of<LUSolve>({.op = Op::Adjoint}), dtype, 101, columns);
      check(Operation::of<CholeskySolve>(), dtype, 101, columns);
      check(Operation::of<HouseholderApply>(), dtype, 101, columns);
    }
  }
}

}  // namespace
}  // namespace ladnn::test
