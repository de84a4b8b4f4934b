#include "naive/matrix_loop.h"

namespace ladnn::naive {

void MatrixLoop::run() {
  const Matrices<int32_t> infos = (problem_.operands.end() - 1)->matrices.as<int32_t>();
  for (int64_t index = 0, count = problem_.batch_size(); index < count; ++index) {
    const int32_t info = compute(index);
    if (info != kInfoSuccess) on_failure(index, info);
    if (infos.data) *infos.at(index) = info;
  }
}

void MatrixLoop::on_failure(int64_t index, int32_t /*info*/) {
  const size_t floating_outputs = problem_.operands.size() - problem_.nr_inputs - 1;
  for (size_t i = 0; i < floating_outputs; ++i) fill_with_nan(problem_, i, index);
}

Problem with_repeats_last(const Problem& problem) {
  Problem result = problem;
  const Batch& first = problem.operands[0].matrices.batch;
  int to = 0;
  for (const bool repeats : {false, true}) {
    for (int from = 0; from < first.ndim; ++from) {
      if ((first.stride[from] == 0) != repeats) continue;
      auto* moved = result.operands.begin();
      for (const Operand& operand : problem.operands) {
        moved->matrices.batch.shape[to] = operand.matrices.batch.shape[from];
        (moved++)->matrices.batch.stride[to] = operand.matrices.batch.stride[from];
      }
      ++to;
    }
  }
  result.collapse_batch();
  return result;
}

void fill_with_nan(const Problem& problem, size_t output, int64_t index) {
  const Operand& operand = problem.operands[problem.nr_inputs + output];
  dispatch_dtype<std::complex>(problem.dtype, [&]<class T>(T) {
    using R = Real<T>;
    const Matrices<R> matrices = operand.matrices.as<R>();
    const auto parts = static_cast<int64_t>(operand.element_size / sizeof(R));
    const int64_t count = matrices.rows * matrices.cols * parts;
    std::fill_n(matrices.data + matrices.batch.offset(index) * parts, count,
                std::numeric_limits<R>::quiet_NaN());
  });
}

}  // namespace ladnn::naive
