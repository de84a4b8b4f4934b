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
  LADNN_DEVICE Elimination(const Team<N>& team, T (&a)[N], int steps, Tile<T, N>& free_tile)
      : position(team.lane), swapped(team.lane) {
    if constexpr (sizeof(T) == 16 && N == 32) {
      eliminate_in_loop(team, a, steps, free_tile[team.lane]);
    } else {
      LADNN_UNROLL
      for (int k = 0; k < N; ++k) {
        if (k >= steps) break;
        const auto [owner, multiplier] = take_pivot(team, a[k], k, k + 1 == N);
        LADNN_UNROLL
        for (int j = k + 1; j < N; ++j) {
          a[j] = lanes::mul_add(-multiplier, team.from(owner, a[j]), a[j]);
        }
      }
    }
  }

  LADNN_DEVICE int32_t first_zero_pivot(const Team<N>& team) const {
    return team.first(lanes::is_zero(pivot));
  }

 private:
  struct Step {
    int owner;
    T multiplier;
  };

  // `entry` is the thread's in column k, and becomes that of the factors.
  LADNN_DEVICE Step take_pivot(const Team<N>& team, T& entry, int k, bool is_last) {
    const int owner =
        is_last ? team.first(position == k) - 1 : find_pivot(team, lanes::abs1(entry), k);
    const int vacated = team.from(owner, position);
    const T value = team.from(owner, entry);
    if (position == k) position = vacated;
    if (team.lane == owner) position = k;
    if (team.lane == k) {
      swapped = vacated;
      pivot = value;
    }
    if (is_last) return {};
    const T multiplier =
        lanes::select(position > k, lanes::Divisor<T>(value).divide(entry), lanes::zero<T>());
    if (position > k) entry = multiplier;
    return {owner, multiplier};
  }

  // Unrolled, this type's steps would outgrow the instruction cache. Each one retires the first
  // entry to `row`, and moves the others down one place as it updates them.
  LADNN_DEVICE void eliminate_in_loop(const Team<N>& team, T (&a)[N], int steps, Line<T, N>& row) {
    sync_warp();
    LADNN_NO_UNROLL
    for (int k = 0; k < steps; ++k) {
      const auto [owner, multiplier] = take_pivot(team, a[0], k, false);
      row[k] = a[0];
      LADNN_UNROLL
      for (int j = 1; j < N; ++j) {
        if (j % 4 == 1 && j + k >= N) break;
        a[j - 1] = lanes::mul_add(-multiplier, team.from(owner, a[j]), a[j]);
      }
    }
    LADNN_UNROLL
    for (int j = 0; j < N; ++j) {
      if (steps + j < N) row[steps + j] = a[j];
    }
    row.read(a);
    sync_warp();
  }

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
