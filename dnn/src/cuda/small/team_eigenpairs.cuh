// The Hermitian eigenproblem in a team: Householder tridiagonalisation with thread j holding
// column j, the QR iteration, and a back-transformation with a thread for each eigenvector.
#pragma once

#include "cuda/small/team_iteration.cuh"
#include "cuda/small/team_reflectors.cuh"

namespace ladnn::cuda {

/// Loads the thread's column of a Hermitian matrix's lower triangle, and screens it.
template <class T, int N>
LADNN_DEVICE int32_t load_hermitian(const Team<N>& team, const Matrices<const T>& src, T (&a)[N],
                                    Tile<T, N>& free_tile) {
  load_column(team, window(team, src), a, &free_tile, Part::lower());
  team.drop_imaginary_diagonal(a);
  return team.screen(a, kInfoNonFinite);
}

template <class T, int N>
class TeamEigenpairs {
  using R = Real<T>;

 public:
  struct Shared {
    Reflectors<T, N> q;
    Line<T, N> update;
    Condensed<R, N, 1> condensed;
  };

  /// The matrix was multiplied by `scale`. `value` is its eigenvalue number `skipped + lane`.
  R scale, value;

  /// `a` is the thread's column from the diagonal down. `Whole` is the kernel's shared memory for a
  /// team, which derives from `Shared`.
  template <class Whole>
  LADNN_DEVICE TeamEigenpairs(const Team<N>& team, Whole& shared, T (&a)[N], int n, int skipped,
                              bool want_vectors, int32_t& status)
      : scale(team.normalise(a, status)), n_(n) {
    team.mirror(a, shared.q.tile);
    const lanes::Band<R> own = tridiagonalise(team, shared, a, n);
    status = graver(status, diagonalise<T>(team, shared, own, want_vectors, rows_));
    const R unsorted = shared.condensed.band[team.lane].d;
    source_ = shared.condensed.sorted_source(team, unsorted, n, skipped);
    value = team.from(source_, unsorted);
  }

  /// The eigenvector of `value`. Once only.
  LADNN_DEVICE void take_vector(const Team<N>& team, const Shared& shared, T (&v)[N]) {
    take_column(team, rows_[0], source_, v);
    shared.q.apply(n_ - 1, v);
  }

 private:
  // Each step is A -= v * w^H + w * v^H, as in LAPACK's hetd2. Returns the thread's row of the
  // band.
  static LADNN_DEVICE lanes::Band<R> tridiagonalise(const Team<N>& team, Shared& shared, T (&a)[N],
                                                    int n) {
    lanes::Band<R> own{0, 0};
    for_each_step<N>(n, [&](int k, int from) {
      T in_row_k = a[from];
      LADNN_UNROLL
      for (int i = 1; i < kStageSteps<N>; ++i)
        in_row_k = lanes::select(k == from + i, a[from + i], in_row_k);
      if (team.lane == k) own.d = lanes::real(in_row_k);
      if (k + 1 == n) return;

      const TeamReflector<T> h(team, lanes::conj(in_row_k), k + 1);
      Line<T, N>& v = shared.q.tile[k];
      v[team.lane] = h.entry;
      if (team.lane == k) {
        shared.q.tau[k] = h.tau;
        own.e = h.beta;
      }
      sync_warp();
      const T product =
          lanes::select(team.lane > k, lanes::conj(dot(v, a, from)), lanes::zero<T>());
      const R curvature = team.sum(lanes::real(lanes::conj(h.entry) * product));
      const T w = h.tau * product - h.entry * (lanes::abs2(h.tau) * curvature / 2);
      shared.update[team.lane] = w;
      release_registers<T, N>();
      subtract_multiple(v, lanes::conj(w), a, from);
      sync_warp();
      subtract_multiple(shared.update, lanes::conj(h.entry), a, from);
    });
    return own;
  }

  int n_, source_;
  R rows_[1][N];
};

}  // namespace ladnn::cuda
