#include "harness/sweep.h"

namespace ladnn::test {
namespace {

std::vector<MatrixAddParam> every_param() {
  std::vector<MatrixAddParam> params;
  for (const Op op_a : {Op::None, Op::Transpose, Op::Adjoint}) {
    for (const Op op_b : {Op::None, Op::Transpose, Op::Adjoint}) {
      params.push_back({0.75, -1.3, op_a, op_b});
    }
    params.push_back({-2, 0, op_a, Op::None});
  }
  return params;
}

[[maybe_unused]] const bool kSweeps = register_sweeps<MatrixAdd>(every_param());

LADNN_TEST(Float32, MatrixAdd, ComplexFactors) {
  for (const DType dtype : {DType::Complex64, DType::Complex128}) {
    for (const int n : {3, 40}) {
      Checker<MatrixAdd>(target)
          .set_param({{0.5, -1}, {0, 0.3}, Op::Adjoint, Op::Transpose})
          .set_dtype(dtype)
          .exec_sized(kMixedPeriod, n, n + 1);
    }
  }
}

LADNN_TEST(Float32, MatrixAdd, BMayBeNullWhenBetaIsZero) {
  const auto opr = Operation::of<MatrixAdd>({.alpha = 2, .beta = 0}).create(target.device.handle());
  const HostTensor a({Matrix{{1, 2}, {3, 4}}}, target.dtype);
  const GuardedCall call(target.device, *opr, {a, a});
  Arguments arguments = call.arguments();
  arguments.inputs[1].ptr = nullptr;
  call.upload();
  target.device.exec(*opr, arguments);
  expect_near(read_matrix(call.download()[0].view(), 2, 0), {{2, 4}, {6, 8}}, 0);
}

}  // namespace
}  // namespace ladnn::test
