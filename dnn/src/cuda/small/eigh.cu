// The Hermitian eigenproblem in a team: Householder tridiagonalisation with thread j holding
// column j, the QR iteration, and a back-transformation with a thread for each eigenvector.
#include "cuda/small/algorithms.cuh"
#include "cuda/small/team_iteration.cuh"
#include "cuda/small/team_reflectors.cuh"

namespace ladnn::cuda {
namespace {

template <class T, int N>
struct TeamEigh {
  using R = Real<T>;
  struct Shared {
    Reflectors<T, N> q;
    Line<T, N> update;
    Condensed<R, N, 1> condensed;
  };

  static LADNN_DEVICE int32_t run(const Team<N>& team, Shared& shared, const EighTask<T, R>& task) {
    const auto n = static_cast<int>(task.src.rows);
    const bool want_vectors = task.vectors.cols > 0;
    T a[N];
    load_column(team, window(team, task.src), a, &shared.q.tile, Part::lower());
    team.drop_imaginary_diagonal(a);
    int32_t status = team.screen(a, kInfoNonFinite);
    const R unscale = team.normalise(a, status);
    team.mirror(a, shared.q.tile);

    R rows[1][N];
    const lanes::Band<R> own = tridiagonalise(team, shared, a, n);
    status = graver(status, diagonalise<T>(team, shared, own, want_vectors, rows));
    const R unsorted = shared.condensed.band[team.lane].d;
    const int source = shared.condensed.sorted_source(team, unsorted, n);
    const R value = team.from(source, unsorted) * unscale;
    status = graver(status, team.screen(value, kInfoOverflow));
    store_entry(team, task.values, status ? lanes::kNaN<R> : value);

    if (want_vectors) {
      take_column(team, rows[0], source, a);
      shared.q.apply(n - 1, a);
      lanes::fix_phase(a);
      lanes::poison_if(status != 0, a);
      store_column_directly(team, window(team, task.vectors), a);
    }
    return status;
  }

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
};

}  // namespace

template <>
Algorithms small_algorithms<Eigh>() {
  return SmallAlgorithms<Eigh, TeamEigh>::list();
}

}  // namespace ladnn::cuda
