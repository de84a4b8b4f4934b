#include "naive/matrix_loop.h"

namespace ladnn::naive {

void MatrixLoop::run() {
  int32_t* infos = problem_.info();
  for (int64_t step = 0, count = problem_.batch_size(); step < count; ++step) {
    const int64_t index = index_at(step);
    const int32_t info = compute(index);
    if (info != kInfoSuccess) on_failure(index, info);
    if (infos) infos[index] = info;
  }
}

void MatrixLoop::on_failure(int64_t index, int32_t /*info*/) {
  const size_t floating_outputs = problem_.operands.size() - problem_.nr_inputs - 1;
  for (size_t i = 0; i < floating_outputs; ++i) fill_with_nan(problem_, i, index);
}

void fill_with_nan(const Problem& problem, size_t output, int64_t index) {
  const Operand& operand = problem.operands[problem.nr_inputs + output];
  dispatch_dtype<std::complex>(problem.dtype, [&]<class T>(T) {
    using R = Real<T>;
    const Matrices<R> matrices = operand.matrices.as<R>();
    const auto parts = static_cast<int64_t>(operand.element_size / sizeof(R));
    const int64_t count = matrices.rows * matrices.cols * parts;
    std::fill_n(matrices.data + index * count, count, std::numeric_limits<R>::quiet_NaN());
  });
}

}  // namespace ladnn::naive
