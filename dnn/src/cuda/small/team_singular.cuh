// The SVD in a team, by Golub and Kahan's method: Householder bidiagonalisation in shared memory,
// the QR iteration, and back-transformations with a thread for each singular vector. Both factors
// are products of reflectors and rotations, so they are unitary at any rank.
#pragma once

#include "cuda/small/team_iteration.cuh"
#include "cuda/small/team_reflectors.cuh"

namespace ladnn::cuda {

template <class T, int N>
class TeamSingular {
  using R = Real<T>;

 public:
  struct Shared {
    /// Line j is column j. Cleared entries hold the reflectors that cleared them.
    Tile<T, N> tile;
    Line<T, N> tau[2], vector;
    Condensed<R, N, 2> condensed;
  };

  int32_t status;
  /// The matrix was multiplied by `scale`. The modulus of `signed_value` is its singular value
  /// number `skipped + lane`, and one of that value's two vectors has to take the sign.
  R scale, signed_value;

  /// `Whole` is the kernel's shared memory for a team, which derives from `Shared`.
  template <class Whole>
  LADNN_DEVICE TeamSingular(const Team<N>& team, Whole& shared, const Matrices<const T>& src,
                            int skipped, bool want_vectors)
      : n_(static_cast<int>(src.cols)) {
    T a[N];
    load_column(team, window(team, src), a, &shared.tile);
    status = team.screen(a, kInfoNonFinite);
    scale = team.normalise(a, status);
    shared.tile[team.lane].write(a);
    sync_warp();

    lanes::Band<R> own{0, 0};
    for_each_step<N>(n_, [&](int k, int from) {
      const R d = clear_column(team, shared, k, from);
      const R e = k + 1 < n_ ? clear_row(team, shared, k, from) : R(0);
      if (team.lane == k) own = {d, e};
    });
    status = graver(status, diagonalise<T>(team, shared, own, want_vectors, rows_));
    const R unsorted = shared.condensed.band[team.lane].d;
    source_ = shared.condensed.sorted_source(team, -lanes::abs(unsorted), n_, skipped);
    signed_value = team.from(source_, unsorted);
  }

  /// Calls `take(turn, is right, vector)` for the two vectors of the thread's value. Once only.
  template <class Take>
  LADNN_DEVICE void take_vectors(const Team<N>& team, Shared& shared, bool right_first, Take take) {
    lanes::swap_if(right_first, rows_[0], rows_[1]);
    LADNN_NO_UNROLL
    for (int turn = 0; turn < 2; ++turn) {
      const bool right = (turn == 0) == right_first;
      T vector[N];
      take_column(team, rows_[0], source_, vector);
      back_transform(team, shared, right, n_, vector);
      take(turn, right, vector);
      lanes::exchange(rows_[0], rows_[1]);
    }
  }

 private:
  // Makes the reflector that clears `x` after `head`, stores it there, and publishes it.
  static LADNN_DEVICE TeamReflector<T> publish(const Team<N>& team, Shared& shared, bool right,
                                               int k, T& x) {
    const TeamReflector<T> h(team, lanes::conj_if(right, x), k + right);
    if (team.lane > k) x = h.entry;
    shared.vector[team.lane] = h.entry;
    if (team.lane == k) shared.tau[right][k] = h.tau;
    sync_warp();
    return h;
  }

  static LADNN_DEVICE R clear_column(const Team<N>& team, Shared& shared, int k, int from) {
    const TeamReflector<T> h = publish(team, shared, false, k, shared.tile[k][team.lane]);
    T column[N];
    shared.tile[team.lane].read(column, from);
    reflect(shared.vector, lanes::conj(h.tau), column, from);
    if (team.lane > k) shared.tile[team.lane].write(column, from);
    sync_warp();
    return h.beta;
  }

  static LADNN_DEVICE R clear_row(const Team<N>& team, Shared& shared, int k, int from) {
    const TeamReflector<T> h = publish(team, shared, true, k, shared.tile[team.lane][k]);
    T row[N];
    LADNN_UNROLL
    for (int j = 0; j < N; ++j) {
      if (j >= from) row[j] = lanes::conj(shared.tile[j][team.lane]);
    }
    reflect(shared.vector, lanes::conj(h.tau), row, from);
    LADNN_UNROLL
    for (int j = 0; j < N; ++j) {
      if (j >= from && team.lane > k) shared.tile[j][team.lane] = lanes::conj(row[j]);
    }
    sync_warp();
    return h.beta;
  }

  static LADNN_DEVICE void back_transform(const Team<N>& team, Shared& shared, bool right, int n,
                                          T (&x)[N]) {
    for_each_step<N, true>(n - right, [&](int k, int from) {
      const T stored = right ? shared.tile[team.lane][k] : shared.tile[k][team.lane];
      shared.vector[team.lane] = reflector_entry(team.lane, k + right, stored);
      sync_warp();
      reflect(shared.vector, shared.tau[right][k], x, from);
      sync_warp();
    });
  }

  int n_, source_;
  R rows_[2][N];
};

}  // namespace ladnn::cuda
