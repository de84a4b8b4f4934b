// Right-looking Cholesky in a team. Thread i holds row i; each step's column goes round through
// shared memory. What a thread holds beyond its diagonal is scratch that no one reads.
#pragma once

#include "cuda/small/team.cuh"

namespace ladnn::cuda {

/// Returns the first leading minor that is not positive; an overflow in a row shows there too.
template <class T, int N>
LADNN_DEVICE int32_t factor_cholesky(const Team<N>& team, Tile<T, N>& tile, T (&a)[N], int n) {
  bool positive = true;
  Real<T> next_minor = lanes::real(a[0]);
  LADNN_UNROLL
  for (int k = 0; k < N; ++k) {
    if (k >= n) break;
    const Real<T> minor = team.from(k, next_minor);
    const lanes::Root<Real<T>> root(minor);
    const T entry = a[k] * root.inverse;
    // The next thread needs no one else's entry for its minor, which shortens the chain of steps.
    if (k + 1 < N) next_minor = lanes::real(lanes::mul_add(-entry, lanes::conj(entry), a[k + 1]));
    tile[k][team.lane] = entry;
    // Under a branch, the compiler would index by the lane and move the row out of registers.
    a[k] = lanes::select(team.lane == k, T(root.value), team.lane > k ? entry : lanes::zero<T>());
    if (team.lane == k) positive = minor > 0;
    sync_warp();
    tile[k].visit(k + 1, N,
                  [&](int j, T other) { a[j] = lanes::mul_add(-entry, lanes::conj(other), a[j]); });
  }
  return team.first(!positive);
}

}  // namespace ladnn::cuda
