// A warp for each column. The columns have unit norm, so their squares are safe.
#include "cuda/staging/signs.h"

#include "cuda/staging/warps.cuh"

namespace ladnn::cuda::staging {
namespace {

constexpr double kShareOfLargest = 0.999;

template <class T>
LADNN_DEVICE void turn(const Matrices<T>& matrices, int64_t matrix, int64_t col, T phase) {
  T* entries = matrices.at(matrix);
  for (int64_t row = lane_in_warp(); row < matrices.rows; row += kWarpSize) {
    T& entry = entries[matrices.offset(row, col)];
    entry = entry * lanes::conj_if(matrices.conjugate, phase);
  }
}

template <class T>
__global__ void turn_columns(Matrices<T> vectors, Matrices<T> partners) {
  using R = lanes::Real<T>;
  const int64_t matrix = warp_in_grid() / vectors.cols, col = warp_in_grid() % vectors.cols;
  if (matrix >= vectors.batch.size()) return;
  T* entries = vectors.at(matrix);
  const int64_t row =
      first_large(0, vectors.rows, static_cast<R>(kShareOfLargest * kShareOfLargest),
                  [&](int64_t i) { return lanes::abs2(entries[vectors.offset(i, col)]); });
  T& leader = entries[vectors.offset(row, col)];
  const T before = lanes::conj_if(vectors.conjugate, leader);
  const R modulus = lanes::kIsComplex<T> ? std::sqrt(lanes::abs2(before)) : lanes::abs1(before);
  T phase;
  if constexpr (lanes::kIsComplex<T>) {
    phase = {before.re / modulus, -before.im / modulus};
  } else {
    phase = lanes::copysign(R{1}, before);
  }
  sync_warp();
  turn(vectors, matrix, col, phase);
  if (row % kWarpSize == lane_in_warp()) leader = T(modulus);
  if (partners.data) turn(partners, matrix, col, phase);
}

}  // namespace

void fix_signs(const Problem& problem, const Operand& vectors, const Operand& partners) {
  const int64_t columns = vectors.matrices.batch.size() * vectors.matrices.cols;
  dispatch_dtype<lanes::Complex>(problem.dtype, [&]<class T>(T) {
    launch(backend_of(problem), turn_columns<T>, warp_grid(columns), vectors.matrices.as<T>(),
           partners.matrices.as<T>());
  });
}

}  // namespace ladnn::cuda::staging
