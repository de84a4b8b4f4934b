// The implicit QR iteration for all the tridiagonal or bidiagonal matrices of a block. A sweep is a
// scalar recurrence, so one warp runs it with a thread for each matrix. The teams then apply the
// recorded rotations, each thread to its own row of the real factors, and look for splits.
#pragma once

#include "cuda/small/team_kernel.cuh"
#include "lanes/bulge_chase.h"

namespace ladnn::cuda {

/// A tridiagonal matrix has one factor, and a bidiagonal one has two.
template <class R, int N, int Sides>
struct Condensed {
  lanes::Band<R> band[N + 2];
  alignas(16) lanes::Givens<R> rotations[N][Sides];
  /// The next sweep's rows; equal when the matrix is finished.
  int first, last;
  bool has_zero;
  int order[N];

  LADNN_DEVICE void sweep() {
    if (first == last) return;
    if constexpr (Sides == 1) {
      lanes::chase_tridiagonal(band, first, last, rotations);
    } else if (has_zero) {
      lanes::chase_singular_bidiagonal(band, first, last, rotations);
    } else {
      lanes::chase_bidiagonal(band, first, last, rotations);
    }
  }

  /// Applies rotation i for each set bit i.
  LADNN_DEVICE void rotate(unsigned which, R (&rows)[Sides][N]) const {
    LADNN_UNROLL
    for (int group = 0; group < N; group += 4) {
      if (!(which >> group & 15)) continue;
      LADNN_UNROLL
      for (int i = group; i < group + 4; ++i) {
        if (i + 1 == N || !(which >> i & 1)) continue;
        LADNN_UNROLL
        for (int side = 0; side < Sides; ++side)
          rotations[i][side].apply(rows[side][i], rows[side][i + 1]);
      }
    }
  }

  /// The lane whose key has rank `skipped + lane` among the first n, ascending.
  LADNN_DEVICE int sorted_source(const Team<N>& team, R key, int n, int skipped) {
    int rank = team.lane < n ? 0 : team.lane;
    for (int j = 0; j < n; ++j) {
      const R other = team.from(j, key);
      rank += team.lane < n && (other < key || (other == key && j < team.lane));
    }
    order[rank] = team.lane;
    sync_warp();
    return order[(skipped + team.lane) % N];
  }
};

/// Decides, between sweeps, which couplings of a team's matrix are negligible.
template <class R, int N>
class Deflation {
 public:
  LADNN_DEVICE Deflation(const Team<N>& team, lanes::Band<R> own)
      : negligible_(
            lanes::kEpsilon<R> / 2 *
            lanes::max(R(1), team.rough_max(lanes::max(lanes::abs(own.d), lanes::abs(own.e))))) {}

  LADNN_DEVICE bool gave_up() const { return stalled_ > kMostSweepsForOneSplit; }

  /// Sets up a sweep of the last unreduced block, and returns a bit for each of its rotations.
  template <int Sides>
  LADNN_DEVICE unsigned plan(const Team<N>& team, Condensed<R, N, Sides>& matrix) {
    const lanes::Band<R> own = matrix.band[team.lane];
    // Rounding can hold a coupling just above the bar in a tight cluster, so a stall raises it.
    const R bar = negligible_ * static_cast<R>(1 + 2 * (stalled_ >> 2));
    const unsigned still = coupled_ & team.votes(lanes::abs(own.e) > bar);
    stalled_ = still && still == coupled_ ? stalled_ + 1 : 0;
    coupled_ = still;

    const int last = gave_up() ? 0 : kWarpSize - __clz(static_cast<int>(still));
    const unsigned before_last = (1U << last) - 1;
    const int first = kWarpSize - __clz(static_cast<int>(~still & before_last));
    bool has_zero = false;
    if constexpr (Sides == 2) {
      const bool vanishes =
          last > 0 && team.lane >= first && team.lane <= last && lanes::abs(own.d) <= bar;
      if (vanishes) matrix.band[team.lane].d = 0;
      has_zero = team.any(vanishes);
    }
    if (team.lane == 0) {
      matrix.first = first;
      matrix.last = last;
      matrix.has_zero = has_zero;
    }
    if (gave_up()) negligible_ = 0;  // stays stalled, whatever the neighbours still need
    return before_last >> first << first;
  }

 private:
  static constexpr int kMostSweepsForOneSplit = 40;
  R negligible_;
  unsigned coupled_ = kWholeWarp;
  int stalled_ = 0;
};

/// Diagonalises `shared.condensed`, whose entry `lane` is `own`. Every team of the block calls it.
/// `rows` become the thread's rows of the factors, if wanted. Returns the matrix's status.
template <class T, int N, class Shared, int Sides>
LADNN_DEVICE int32_t diagonalise(const Team<N>& team, Shared& shared, lanes::Band<Real<T>> own,
                                 bool want_factors, Real<T> (&rows)[Sides][N]) {
  constexpr int kWarps = kTeamBlockThreads / kWarpSize, kTeams = kTeamBlockThreads / N;
  shared.condensed.band[team.lane] = own;
  LADNN_UNROLL
  for (int side = 0; side < Sides; ++side) lanes::set_unit_vector(rows[side], team.lane);
  Deflation<Real<T>, N> deflation(team, own);
  // The warps take turns at the sweeps, which spreads them over the SM's schedulers.
  for (int round = block_index();; ++round) {
    const unsigned rotations = deflation.plan(team, shared.condensed);
    if (!sync_block_any(rotations != 0)) break;
    const int slot = thread_index() - round % kWarps * kWarpSize;
    if (slot >= 0 && slot < kTeams) team_memory<T, N, Shared>(slot).condensed.sweep();
    sync_block();
    if (want_factors) shared.condensed.rotate(rotations, rows);
  }
  return deflation.gave_up() ? kInfoNoConvergence : kInfoSuccess;
}

/// Stores the thread's eigenvalue or singular value, if it was asked for.
template <class R, int N>
LADNN_DEVICE void store_value(const Team<N>& team, const Matrices<R>& dst, R value,
                              int32_t& status) {
  status = graver(status, team.screen(team.lane < dst.cols ? value : R(0), kInfoOverflow));
  store_entry(team, dst, status ? lanes::kNaN<R> : value);
}

/// From a row of a real factor for each thread to its column `source`.
template <class T, int N>
LADNN_DEVICE void take_column(const Team<N>& team, Real<T> (&row)[N], int source, T (&column)[N]) {
  team.transpose(row, nullptr);
  LADNN_UNROLL
  for (int i = 0; i < N; ++i) column[i] = T(team.from(source, row[i]));
}

}  // namespace ladnn::cuda
