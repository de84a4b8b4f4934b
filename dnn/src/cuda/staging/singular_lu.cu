// Unblocked LU with partial pivoting. A block works on one matrix in global memory, which is
// enough for a path that only exactly singular matrices take.
#include "cuda/staging/singular_lu.h"

#include "cuda/staging/warps.cuh"

namespace ladnn::cuda::staging {
namespace {

constexpr int kWarps = 8, kThreads = kWarps * kWarpSize;

template <class T>
LADNN_DEVICE T quotient(T a, T b) {
  if constexpr (lanes::kIsComplex<T>) {
    const auto scale = lanes::unit_scale(lanes::abs_max(b));
    const T product = (a * scale) * lanes::conj(b * scale);
    const auto square = lanes::abs2(b * scale);
    return {product.re / square, product.im / square};
  } else {
    return a / b;
  }
}

/// Calls `visit(row, col)` on the trailing square from `first`, a warp to a column.
template <class Visit>
LADNN_DEVICE void for_trailing(int64_t first, int64_t n, Visit visit) {
  for (int64_t col = first + thread_index() / kWarpSize; col < n; col += kWarps) {
    for (int64_t row = first + lane_index(); row < n; row += kWarpSize) visit(row, col);
  }
  sync_block();
}

template <class T>
__global__ void __launch_bounds__(kThreads) refactor(const int32_t* singular, Matrices<const T> src,
                                                     Scaling columns, T* lu, int32_t* pivots) {
  using R = lanes::Real<T>;
  const int64_t matrix = block_index(), n = src.rows;
  if (singular[matrix] <= 0) return;
  const auto a = [=](int64_t row, int64_t col) -> T& { return lu[(matrix * n + col) * n + row]; };

  const T* source = src.at(matrix);
  const int32_t* magnitudes = columns.magnitudes.at(matrix);
  for_trailing(0, n, [&](int64_t row, int64_t col) {
    a(row, col) = lanes::conj_if(src.conjugate, source[src.offset(row, col)]) *
                  scale_for<R>(magnitudes[col], columns.target);
  });

  for (int64_t k = 0; k < n; ++k) {
    const int64_t best = first_large(k, n, R{1}, [&](int64_t i) { return lanes::abs1(a(i, k)); });
    const T pivot = a(best, k);
    if (thread_index() == 0) pivots[matrix * n + k] = static_cast<int32_t>(best + 1);
    if (lanes::is_zero(pivot)) continue;
    sync_block();
    for (int64_t col = thread_index(); col < n; col += kThreads) {
      const T kept = a(k, col);
      a(k, col) = a(best, col);
      a(best, col) = kept;
    }
    sync_block();
    for (int64_t row = k + 1 + thread_index(); row < n; row += kThreads) {
      a(row, k) = quotient(a(row, k), pivot);
    }
    sync_block();
    for_trailing(k + 1, n, [&](int64_t row, int64_t col) {
      a(row, col) = lanes::mul_add(-a(row, k), a(k, col), a(row, col));
    });
  }
}

}  // namespace

void refactor_singular(const Problem& problem, const int32_t* singular, const Scaling& columns,
                       const Operand& lu, int32_t* pivots) {
  dispatch_dtype<lanes::Complex>(problem.dtype, [&]<class T>(T) {
    launch(backend_of(problem), refactor<T>, {problem.batch_size(), kThreads}, singular,
           problem.input<T>(0), columns, static_cast<T*>(lu.matrices.data), pivots);
  });
}

}  // namespace ladnn::cuda::staging
