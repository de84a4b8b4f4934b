// Sizes that pass a grid's, a library's or a 32-bit integer's limit.
#include <sys/mman.h>

#include "harness/checker.h"
#include "support/random.h"

namespace ladnn::test {
namespace {

LADNN_TEST(Float32, Large, InverseIsRightUpToTheLastOfManyMatrices) {
  for (const int64_t batch : {65'535, 65'536, 524'281}) {
    HostTensor src({{batch, 2, 2}, target.dtype});
    auto* values = static_cast<float*>(src.view().ptr);
    const auto entry = [](int64_t i) {
      return i % 4 % 3 == 0 ? static_cast<float>(1 + i / 4 % 7) : 0;
    };
    for (int64_t i = 0; i < 4 * batch; ++i) values[i] = entry(i);
    Checker<MatrixInverse>(target)
        .set_single_run()
        .set_sample(64)
        .set_expectation([&](const Outcome& outcome) {
          const auto* dst = static_cast<const float*>(outcome.outputs[0].view().ptr);
          int64_t right = 0;
          const auto wanted = [&](int64_t i) { return entry(i) == 0 ? 0 : 1 / entry(i); };
          while (right < 4 * batch && std::abs(dst[right] - wanted(right)) < 1e-6) ++right;
          expect_equal(right / 4, batch);
        })
        .exect({src});
  }
}

LADNN_TEST(Float32, Large, EighOfManySmallMatrices) {
  Checker<Eigh>(target)
      .set_generator(Kind::Gaussian)
      .set_single_run()
      .set_sample(4096)
      .execs({{210'000, 3, 3}});
}

LADNN_TEST(Float32, Large, EighOfARankOneMatrixWithGradedEntries) {
  constexpr int kSize = 512;
  Random random(7);
  Matrix g(kSize, 1);
  for (Scalar& z : g.values())
    z = random.uniform() < 0.3 ? 0 : 1e-6 * std::pow(0.3e6, random.uniform());
  Matrix wanted(1, kSize);
  const Real top = (g.adjoint() * g).norm();
  wanted(0, kSize - 1) = top;
  Checker<Eigh>(target)
      .set_single_run()
      .set_expectation(
          [&](const Outcome& outcome) { expect_near(outcome.item().out[0], wanted, 1e-5 * top); })
      .execm({g * g.adjoint()});
}

LADNN_TEST(Float32, Large, BroadcastMatrixIsNotCopiedForEachUse) {
  for (const int64_t n : {32, 256}) {
    Checker<Solve> checker(target);
    const TensorLayout a({n, n}, target.dtype), b({1024, n, 2}, target.dtype);
    HostTensors inputs = Generator{}.inputs(Operation::of<Solve>(),
                                            std::array{a, TensorLayout({n, 2048}, target.dtype)});
    HostTensor sides(b);
    std::ranges::copy(inputs[1].bytes(), sides.bytes().begin());
    const auto opr = target.device.handle().create_operator<Solve>();
    checker.set_single_run().set_sample(8).exect({inputs[0], sides});
    // A quarter of what the copies would take; the vendor's libraries need some room of their own.
    LADNN_EXPECT(opr->get_workspace_in_bytes(with_outputs(*opr, {a, b})) <
                 static_cast<size_t>(256 * a.span().dist_byte()));
  }
}

LADNN_TEST(Float32, Large, ColumnsTooTallForABlock) {
  Checker<QR>(target).set_generator(Kind::Gaussian).set_single_run().execs({{70'000, 3}});
  Checker<HouseholderApply>(target)
      .set_generator(Kind::Gaussian)
      .set_single_run()
      .exec_sized(1, 8300, 2, 70);
}

// Address space of which only the two ends are touched.
std::shared_ptr<void> reserve(const Device& device, size_t bytes) {
  if (device.is_cuda() && !gpu::is_emulated()) return gpu::allocate(bytes);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {memory, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

LADNN_TEST(Float32, Large, BatchStrideBeyond32Bits) {
  constexpr int64_t kStride = (int64_t{1} << 31) + 8;
  Device& device = target.device;
  const auto memory = reserve(device, (kStride + 4096) * sizeof(float));
  auto* far = static_cast<float*>(memory.get());
  for (const Operation& operation : all_operations()) {
    for (const int64_t n : {3, 12, 33}) {
      AnyChecker(target, operation)
          .set_generator(Kind::Gaussian)
          .set_single_run()
          .set_expectation([&](const Outcome& outcome) {
            const auto opr = operation.create(device.handle());
            opr->execution_policy().algorithm = outcome.algorithm.name;
            const GuardedCall call(device, *opr, outcome.inputs);
            const auto* near = static_cast<const float*>(outcome.inputs[0].view().ptr);
            for (const int i : {0, 1})
              device.copy(far + i * kStride, near + i * n * n, n * n * sizeof(float));
            Arguments arguments = call.arguments();
            arguments.inputs[0] = {far, {{2, n, n}, {kStride, n, 1}, target.dtype}};
            call.upload();
            device.exec(*opr, arguments);
            LADNN_EXPECT(same_bits(call.download(), outcome.outputs));
          })
          .exec_sized(2, n, n);
    }
  }
}

}  // namespace
}  // namespace ladnn::test
