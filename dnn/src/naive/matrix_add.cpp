#include "ladnn/oprs/matrix_add.h"

#include "naive/algorithms.h"
#include "naive/matrix_loop.h"

namespace ladnn::naive {
namespace {

template <class T>
struct NaiveMatrixAdd {
  static void run(const Problem& problem) {
    const MatrixAddParam& param = problem.param<MatrixAdd>();
    const T alpha = narrow<T>(param.alpha), beta = narrow<T>(param.beta);
    const auto a = problem.input<T>(0).apply(param.op_a), b = problem.input<T>(1).apply(param.op_b);
    const Matrices<T> dst = problem.output<T>(0);
    for (int64_t index = 0, count = problem.batch_size(); index < count; ++index) {
      const T *first = a.at(index), *second = b.at(index);
      T* sum = dst.at(index);
      for (int64_t i = 0; i < dst.rows; ++i) {
        for (int64_t j = 0; j < dst.cols; ++j) {
          T value = alpha * element(a, first, i, j);
          if (param.beta != 0.0) value += beta * element(b, second, i, j);
          sum[dst.offset(i, j)] = value;
        }
      }
    }
  }
};

}  // namespace

Algorithms matrix_add_algorithms() { return only_algorithm<NaiveMatrixAdd>("elementwise"); }

}  // namespace ladnn::naive
