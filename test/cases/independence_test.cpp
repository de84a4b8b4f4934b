// A matrix's bits depend on neither its neighbours, its memory layout nor the workspace.
#include <algorithm>

#include "harness/sweep.h"

namespace ladnn::test {
namespace {

HostTensors run_pinned(const Target& target, const Outcome& outcome, const HostTensors& inputs,
                       const CallOptions& options = {}) {
  const auto opr = outcome.operation.create(target.device.handle());
  opr->execution_policy().algorithm = outcome.algorithm.name;
  return GuardedCall(target.device, *opr, inputs, options).run();
}

LADNN_TEST(Float32, Independence, ReusedDirtyWorkspace) {
  Checker<Eigh>(target)
      .set_dtype(DType::Complex64)
      .set_generator(Kind::Gaussian)
      .set_single_run()
      .set_sample(16)
      .set_expectation([&](const Outcome& outcome) {
        const auto opr = outcome.operation.create(target.device.handle());
        opr->execution_policy().algorithm = outcome.algorithm.name;
        const GuardedCall call(target.device, *opr, outcome.inputs);
        call.upload();
        for (int round = 0; round < 6; ++round) {
          target.device.exec(*opr, call.arguments());
          LADNN_EXPECT(same_bits(call.download(), outcome.outputs));
        }
      })
      .execs({{512, 40, 40}});
}

LADNN_TEST(EveryType, Independence, FailedNeighbours) {
  const Matrix doubled = Matrix::diagonal({2, 2, 2}), t3{{2, -1, 0}, {-1, 2, -1}, {0, -1, 2}};
  Matrix with_nan = t3;
  with_nan(1, 0) = std::numeric_limits<Real>::quiet_NaN();
  for (const Operation& operation : all_operations()) {
    HostTensors clean =
        Generator{}.inputs(operation, input_layouts(operation, target.dtype, {4}, 3, 3));
    HostTensors dirty = clean;
    clean[0] = HostTensor({doubled, t3, doubled, t3}, target.dtype);
    dirty[0] = HostTensor({doubled, Matrix::diagonal({1, 1, 0}), with_nan, t3}, target.dtype);
    AnyChecker(target, operation)
        .set_expectation([&](const Outcome& outcome) {
          const HostTensors wanted = run_pinned(target, outcome, clean);
          for (size_t i = 0; i < wanted.size(); ++i) {
            const auto got = outcome.outputs[i].bytes(), clean_bytes = wanted[i].bytes();
            const size_t item = got.size() / 4;
            LADNN_EXPECT(std::ranges::equal(got.first(item), clean_bytes.first(item)));
            LADNN_EXPECT(std::ranges::equal(got.last(item), clean_bytes.last(item)));
          }
        })
        .exect(dirty);
  }
}

HostTensors copied_to(View view, const HostTensors& tensors) {
  HostTensors copies;
  for (const HostTensor& tensor : tensors) {
    const int rank = tensor.layout().ndim - 1;
    HostTensor& copy = copies.emplace_back(with_view(tensor.layout(), view));
    for (int64_t i = 0; i < tensor.layout().shape[0]; ++i) {
      write_matrix(copy.view(), rank, i, read_matrix(tensor.view(), rank, i));
    }
  }
  return copies;
}

LADNN_TEST(EveryType, Independence, ViewsGiveTheResultOfAContiguousCopy) {
  for (const Operation& operation : all_operations()) {
    for (const int64_t n : {4, 12, 33}) {
      AnyChecker(target, operation)
          .set_generator(Kind::Gaussian)
          .set_single_run()
          .set_expectation([&](const Outcome& outcome) {
            for (const View view : kViews) {
              const Context context("view " + std::to_string(static_cast<int>(view)));
              LADNN_EXPECT(same_bits(run_pinned(target, outcome, copied_to(view, outcome.inputs)),
                                     outcome.outputs));
            }
            LADNN_EXPECT(
                same_bits(run_pinned(target, outcome, outcome.inputs, {.tensor_offset = 1}),
                          outcome.outputs));
          })
          .exec_sized(3, n, n, 2);
    }
  }
}

}  // namespace
}  // namespace ladnn::test
