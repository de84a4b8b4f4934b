// Gaussian elimination with partial pivoting in a team. Thread i holds row i throughout: a swap
// only changes two threads' positions, and the pivot row goes round by shuffles.
#pragma once

#include "cuda/small/team.cuh"

namespace ladnn::cuda {

/// The exact choice among candidates whose leading bits agree: the largest, and then the first, as
/// in LAPACK. Returns the warp's ballot of winners.
template <int N, class R>
__device__ __noinline__ unsigned break_pivot_tie(bool candidate, R size, int position) {
  const R own = candidate ? size : R(-1);
  const R best = reduce<N>(own, [](R a, R b) { return lanes::max(a, b); });
  const int rank = candidate && !(own < best) ? position : N;
  return ballot(rank == reduce<N>(rank, [](int a, int b) { return a < b ? a : b; }));
}

template <class T, int N>
struct Elimination {
  /// Where this thread's row stands in the factors.
  int position;
  /// For step `lane`: the row that it swapped in, and the pivot. Unused steps have `lane` and 1.
  int swapped;
  T pivot = lanes::constant<T>(1);

  /// Leaves the thread's row of L and U in `a`. Zero rows of padding are never chosen.
  LADNN_DEVICE Elimination(const Team<N>& team, T (&a)[N], int steps)
      : position(team.lane), swapped(team.lane) {
    LADNN_UNROLL
    for (int k = 0; k < N; ++k) {
      if (k >= steps) break;
      const int owner =
          k + 1 < N ? find_pivot(team, lanes::abs1(a[k]), k) : team.first(position == k) - 1;
      const int vacated = team.from(owner, position);
      const T value = team.from(owner, a[k]);
      if (position == k) position = vacated;
      if (team.lane == owner) position = k;
      if (team.lane == k) {
        swapped = vacated;
        pivot = value;
      }
      if (k + 1 == N) break;
      const T multiplier =
          lanes::select(position > k, lanes::Divisor<T>(value).divide(a[k]), lanes::zero<T>());
      if (position > k) a[k] = multiplier;
      LADNN_UNROLL
      for (int j = k + 1; j < N; ++j)
        a[j] = lanes::mul_add(-multiplier, team.from(owner, a[j]), a[j]);
    }
  }

  LADNN_DEVICE int32_t first_zero_pivot(const Team<N>& team) const {
    return team.first(lanes::is_zero(pivot));
  }

 private:
  LADNN_DEVICE int find_pivot(const Team<N>& team, Real<T> size, int k) const {
    const int key = position >= k ? lanes::high_word(size) & INT32_MAX : -1;
    const bool candidate = key == team.max(key);
    unsigned winners = ballot(candidate);
    if (__popc(winners) != Team<N>::kPerWarp)
      winners = break_pivot_tie<N>(candidate, size, position);
    return kWarpSize - 1 - __clz(static_cast<int>(team.own_bits(winners)));
  }
};

}  // namespace ladnn::cuda
