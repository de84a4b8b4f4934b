// The SVD in a team, by Golub and Kahan's method: Householder bidiagonalisation in shared memory,
// the QR iteration, and back-transformations with a thread for each singular vector. Both factors
// are products of reflectors and rotations, so they are unitary at any rank.
#include "cuda/small/algorithms.cuh"
#include "cuda/small/team_iteration.cuh"
#include "cuda/small/team_reflectors.cuh"

namespace ladnn::cuda {
namespace {

template <class T, int N>
struct TeamSVD {
  using R = Real<T>;
  struct Shared {
    /// Line j is column j. Cleared entries hold the reflectors that cleared them.
    Tile<T, N> tile;
    Line<T, N> tau[2], vector;
    Condensed<R, N, 2> condensed;
  };

  static LADNN_DEVICE int32_t run(const Team<N>& team, Shared& shared, const SVDTask<T, R>& task) {
    const auto n = static_cast<int>(task.src.cols);
    const bool want_vectors = task.right.cols > 0;
    T a[N];
    load_column(team, window(team, task.src), a, &shared.tile);
    int32_t status = team.screen(a, kInfoNonFinite);
    const R unscale = team.normalise(a, status);
    shared.tile[team.lane].write(a);
    sync_warp();

    lanes::Band<R> own{0, 0};
    for_each_step<N>(n, [&](int k, int from) {
      const R d = clear_column(team, shared, k, from);
      const R e = k + 1 < n ? clear_row(team, shared, k, from) : R(0);
      if (team.lane == k) own = {d, e};
    });
    R rows[2][N];
    status = graver(status, diagonalise<T>(team, shared, own, want_vectors, rows));
    const R unsorted = shared.condensed.band[team.lane].d;
    const int source = shared.condensed.sorted_source(team, -lanes::abs(unsorted), n);
    const R signed_value = team.from(source, unsorted) * unscale;
    status = graver(status, team.screen(signed_value, kInfoOverflow));
    store_entry(team, task.values, status ? lanes::kNaN<R> : lanes::abs(signed_value));
    if (!want_vectors) return status;

    // The factor that the sign rule governs goes first, and hands its phase to the other.
    lanes::swap_if(task.signs_from_right, rows[0], rows[1]);
    T phase = T(lanes::copysign(R(1), signed_value));
    LADNN_NO_UNROLL
    for (int turn = 0; turn < 2; ++turn) {
      const bool right = (turn == 0) == task.signs_from_right;
      take_column(team, rows[0], source, a);
      back_transform(team, shared, right, n, a);
      if (turn == 0) {
        phase = phase * lanes::fix_phase(a);
      } else {
        lanes::multiply(a, phase);
      }
      lanes::poison_if(status != 0, a);
      store_column(team, window(team, right ? task.right : task.left), a, nullptr);
      lanes::swap_if(true, rows[0], rows[1]);
    }
    return status;
  }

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
};

}  // namespace

template <>
Algorithms small_algorithms<SVD>() {
  return SmallAlgorithms<SVD, TeamSVD>::list();
}

}  // namespace ladnn::cuda
