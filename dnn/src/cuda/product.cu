// The project's own product: a block for each 64 x 64 tile of the result, with slices of both
// factors passing through shared memory. Each sum runs in order, whatever the batch.
#include "cuda/product.h"

#include <utility>

#include "cuda/launch.cuh"
#include "cuda/warp.cuh"

namespace ladnn::cuda {
namespace {

constexpr int kTile = 64, kDepth = 16, kEach = 4, kAcross = kTile / kEach;
constexpr int kThreads = kAcross * kAcross, kPitch = kTile + kEach;

template <class T>
struct alignas(16) Run {
  T values[kEach];
};

/// Stores `factor(first + i, from + k)` at `slice[k * kPitch + i]`, with zeros outside the factor.
template <class T>
LADNN_DEVICE void load_slice(const Matrices<const T>& factor, const T* matrix, int64_t first,
                             int64_t from, T* slice) {
  const bool along_depth = factor.col_stride == 1;
  LADNN_UNROLL
  for (int pass = 0; pass < kTile * kDepth / kThreads; ++pass) {
    const int entry = pass * kThreads + thread_index();
    const int i = along_depth ? entry / kDepth : entry % kTile;
    const int k = along_depth ? entry % kDepth : entry / kTile;
    const bool inside = first + i < factor.rows && from + k < factor.cols;
    slice[k * kPitch + i] = lanes::conj_if(
        factor.conjugate, inside ? matrix[factor.offset(first + i, from + k)] : lanes::zero<T>());
  }
}

/// c = alpha * a * transpose(b) + beta * c, with neighbouring threads going down a column.
template <class T>
__global__ void __launch_bounds__(kThreads)
    multiply_tiles(lanes::Real<T> alpha, Matrices<const T> a, Matrices<const T> b,
                   lanes::Real<T> beta, Matrices<T> c, int down, int across) {
  const int matrix = block_index() / (down * across), tile = block_index() % (down * across);
  const int64_t first_row = int64_t{tile % down} * kTile, first_col = int64_t{tile / down} * kTile;
  const int row = thread_index() % kAcross * kEach, col = thread_index() / kAcross * kEach;
  T *left = shared_memory<T>(), *right = left + int64_t{kDepth} * kPitch;
  const T *a_matrix = a.at(matrix), *b_matrix = b.at(matrix);
  T sums[kEach][kEach] = {};
  for (int64_t from = 0; from < a.cols; from += kDepth) {
    load_slice(a, a_matrix, first_row, from, left);
    load_slice(b, b_matrix, first_col, from, right);
    sync_block();
    LADNN_UNROLL
    for (int k = 0; k < kDepth; ++k) {
      const Run<T> x = *reinterpret_cast<Run<T>*>(&left[k * kPitch + row]);
      const Run<T> y = *reinterpret_cast<Run<T>*>(&right[k * kPitch + col]);
      LADNN_UNROLL
      for (int i = 0; i < kEach * kEach; ++i) {
        T& sum = sums[i / kEach][i % kEach];
        sum = lanes::mul_add(x.values[i % kEach], y.values[i / kEach], sum);
      }
    }
    sync_block();
  }
  T* result = c.at(matrix);
  LADNN_UNROLL
  for (int i = 0; i < kEach * kEach; ++i) {
    const int64_t r = first_row + row + i % kEach, s = first_col + col + i / kEach;
    if (r >= c.rows || s >= c.cols) continue;
    T& entry = result[c.offset(r, s)];
    const T product = sums[i / kEach][i % kEach] * alpha;
    entry = beta == 0 ? product : product + entry * beta;
  }
}

template <class T>
std::optional<Gemm::Factor> as_factor(const Matrices<T>& m) {
  const int64_t stride = m.batch.size() > 1 ? m.batch.stride[m.batch.ndim - 1] : 0;
  const Batch even = m.batch.packed(stride);
  for (int i = 0; i < m.batch.ndim; ++i) {
    if (m.batch.shape[i] > 1 && m.batch.stride[i] != even.stride[i]) return {};
  }
  const auto leading = [](const Matrices<T>& view) -> int64_t {
    const int64_t step = view.cols == 1 ? view.rows : view.col_stride;
    const bool fits = (view.row_stride == 1 || view.rows == 1) && view.rows <= step;
    return fits && step <= INT32_MAX && view.cols <= INT32_MAX ? step : 0;
  };
  const bool conjugate = m.conjugate && lanes::kIsComplex<T>;
  if (stride < 0) return {};
  if (!conjugate && leading(m)) return {{m.data, Op::None, leading(m), stride}};
  if (!leading(m.transposed())) return {};
  return {{m.data, conjugate ? Op::Adjoint : Op::Transpose, leading(m.transposed()), stride}};
}

}  // namespace

template <class T>
void Multiplier<T>::multiply(double alpha, Matrices<const T> a, Matrices<const T> b, double beta,
                             Matrices<T> c) const {
  if (c.rows == 0 || c.cols == 0) return;
  if (c.conjugate) a = a.conjugated(), b = b.conjugated(), c = c.conjugated();
  if (c.row_stride != 1 || (c.col_stride == 1 && c.rows == 1)) {
    a = std::exchange(b, a.transposed()).transposed();
    c = c.transposed();
  }
  const int64_t count = c.batch.size();
  const auto x = as_factor(a), y = as_factor(b), z = as_factor(c);
  if (scratch_ && a.cols > 0 && x && y && z && z->op == Op::None) {
    if (!blas_) blas_ = Blas::open(problem_, scratch_);
    const DType dtype = sizeof(lanes::Real<T>) == 4
                            ? (lanes::kIsComplex<T> ? DType::Complex64 : DType::Float32)
                            : (lanes::kIsComplex<T> ? DType::Complex128 : DType::Float64);
    const Gemm gemm{dtype, c.rows, c.cols, a.cols, count, alpha, beta, *x, *y, *z};
    if (blas_) return blas_->multiply(gemm);
  }
  using R = lanes::Real<T>;
  const int64_t down = ceil_div(c.rows, kTile), across = ceil_div(c.cols, kTile);
  launch(backend_of(problem_), multiply_tiles<T>,
         {count * down * across, kThreads, 2 * sizeof(T) * kDepth * kPitch}, static_cast<R>(alpha),
         a, b.transposed(), static_cast<R>(beta), c, static_cast<int>(down),
         static_cast<int>(across));
}

template class Multiplier<float>;
template class Multiplier<double>;
template class Multiplier<lanes::Complex<float>>;
template class Multiplier<lanes::Complex<double>>;

}  // namespace ladnn::cuda
