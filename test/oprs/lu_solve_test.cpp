#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps =
    register_sweeps<LUSolve>({{}, {Op::Transpose}, {Op::Adjoint}});

LADNN_TEST(EveryType, LUSolve, PivotsAreNeverTrusted) {
  for (const int n : {1, 3, 9, 32, 33}) {
    for (const Op op : {Op::None, Op::Adjoint}) {
      const Operation operation = Operation::of<LUSolve>({op});
      HostTensors inputs = Generator{Kind::Mixed}.inputs(
          operation, input_layouts(operation, target.dtype, {kMixedPeriod}, n, n, 2));
      // Every other matrix, so that they meet zero diagonals and NaN, and have sound neighbours.
      const std::array bad{0, n + 1, -1, INT32_MAX, INT32_MIN};
      auto* pivots = static_cast<int32_t*>(inputs[1].view().ptr);
      for (int i = op == Op::None ? 0 : 1; i < kMixedPeriod; i += 2) {
        pivots[i * n + i % n] = bad[i % bad.size()];
      }
      AnyChecker(target, operation).exect(inputs);
    }
  }
}

LADNN_TEST(EveryType, LUSolve, PivotsMayNameEarlierRows) {
  for (const int n : {3, 9, 33}) {
    Matrix pivots(1, n);
    for (int k = 0; k < n; ++k) {
      const int row = 1 + (k * k) % n / 2;
      pivots(0, k) = row;
    }
    const Matrix b = generate_matrix(Kind::Gaussian, Structure::General, n, 2, target.dtype, 1);
    for (const Op op : {Op::None, Op::Transpose}) {
      Checker<LUSolve>(target).set_param({op}).execm({Matrix::identity(n, n), pivots, b});
    }
  }
}

}  // namespace
}  // namespace ladnn::test
