// Products of a decomposition's factors, which lie in shared memory with a line for each column.
#pragma once

#include "cuda/small/team_io.cuh"
#include "cuda/small/team_reflectors.cuh"

namespace ladnn::cuda {

/// x = the sum of `share(k)` times column k, over the first `count`.
template <class T, int N, class Share>
LADNN_DEVICE void combine_columns(const Tile<T, N>& factor, int count, T (&x)[N], Share share) {
  lanes::set_unit_vector(x, -1);
  LADNN_NO_UNROLL
  for (int k = 0; k < count; ++k) subtract_multiple(factor[k], -share(k), x, 0);
}

/// Stores `unscale` * (factor * diag(weights) * factor^H + i * `imaginary` * I), where each thread
/// has one weight. The factor is lost, in mirroring the lower triangle.
template <class T, int N>
LADNN_DEVICE void store_hermitian(const Team<N>& team, const Matrices<T>& dst, Tile<T, N>& factor,
                                  int count, Real<T> weight, Real<T> imaginary, Real<T> unscale,
                                  int32_t& status) {
  T h[N];
  combine_columns(factor, count, h,
                  [&](int k) { return lanes::conj(factor[k][team.lane]) * team.from(k, weight); });
  sync_warp();
  team.mirror(h, factor);
  if constexpr (lanes::kIsComplex<T>) {
    LADNN_UNROLL
    for (int i = 0; i < N; ++i) h[i].im = i == team.lane ? imaginary : h[i].im;
  }
  lanes::multiply(h, unscale);
  status = graver(status, team.screen(h, kInfoOverflow));
  lanes::poison_if(status != 0, h);
  store_column_directly(team, window(team, dst), h);
}

}  // namespace ladnn::cuda
