// Products on every kind of view, by BLAS and by the project's own kernel.
#include "cuda/product.h"

#include <gtest/gtest.h>

namespace ladnn::cuda {
namespace {

using T = lanes::Complex<float>;

// Small whole numbers, so that every sum is exact.
struct Stored {
  Stored(int64_t rows, int64_t cols, int form) : values(2 * (rows + 1) * (cols + 1)) {
    for (size_t i = 0; i < values.size(); ++i) values[i] = T(i * 7 % 5, i * 3 % 7);
    const bool by_rows = form % 2 == 0;
    view = {values.data(),
            rows,
            cols,
            by_rows ? cols + 1 : 1,
            by_rows ? 1 : rows + 1,
            form >= 2,
            Storage::Native,
            Batch{1, {2}}.packed((rows + 1) * (cols + 1))};
  }
  T operator()(int64_t index, int64_t row, int64_t col) const {
    return lanes::conj_if(view.conjugate, view.at(index)[view.offset(row, col)]);
  }

  std::vector<T> values;
  Matrices<T> view;
};

void check_product(bool own, int64_t m, int64_t n, int64_t k, int forms) {
  static CudaBackend backend(0);
  const Problem problem{&backend};
  std::vector<char> workspace(own ? 0 : 1024);
  WorkspaceBundle bundle(workspace.data());
  const Stored a(m, k, forms % 4), b(k, n, forms / 4 % 4), c(m, n, forms / 16),
      old(m, n, forms / 16);
  Multiplier<T>(problem, bundle, own)(2, a.view, b.view, -1, c.view);
  for (int64_t i = 0; i < 2 * m * n; ++i) {
    const int64_t index = i / (m * n), row = i / n % m, col = i % n;
    T wanted = -old(index, row, col);
    for (int64_t j = 0; j < k; ++j) wanted = wanted + a(index, row, j) * b(index, j, col) * 2.0F;
    ASSERT_EQ(lanes::abs1(c(index, row, col) - wanted), 0) << m << 'x' << n << ", forms " << forms;
  }
}

TEST(Emulator, ProductsTakeEveryView) {
  for (int forms = 0; forms < 64; ++forms) {
    for (const bool own : {false, true}) {
      check_product(own, 66, 5, 19, forms);
      check_product(own, 1, 3, 1 - forms % 3 / 2, forms);
    }
  }
}

}  // namespace
}  // namespace ladnn::cuda
