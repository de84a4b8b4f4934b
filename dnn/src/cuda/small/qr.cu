// Householder QR in a team. Thread j holds column j, scaled by its own power of two, so dot
// products stay inside a thread. Q is formed from the reflectors left in shared memory.
#include "cuda/small/algorithms.cuh"
#include "cuda/small/team_reflectors.cuh"

namespace ladnn::cuda {
namespace {

template <class T, int N>
struct TeamQR {
  using Shared = Reflectors<T, N>;

  static LADNN_DEVICE int32_t run(const Team<N>& team, Shared& q, const QRTask<T>& task) {
    const auto steps =
        static_cast<int>(task.src.rows < task.src.cols ? task.src.rows : task.src.cols);
    const bool packed = task.tau.cols > 0;
    T a[N];
    load_column(team, window(team, task.src), a, &q.tile);
    int32_t status = team.screen(a, kInfoNonFinite);
    const Real<T> unscale = lanes::inverse_scale(lanes::normalise(a));
    const Real<T> diagonal = triangularise(team, q, a, steps);

    const bool keeps_reflector = packed && team.lane < steps;
    q.tile[keeps_reflector ? team.lane : 0].visit(0, N, [&](int i, T stored) {
      const T upper = (i == team.lane ? T(diagonal) : a[i]) * unscale;
      a[i] = i <= team.lane ? upper : lanes::select(keeps_reflector, stored, lanes::zero<T>());
    });
    status = graver(status, team.screen(a, kInfoOverflow));
    lanes::poison_if(status != 0, a);
    store_column_directly(team, window(team, task.r), a);
    if (keeps_reflector)
      store_entry(team, task.tau, status ? lanes::not_a_number<T>() : q.tau[team.lane]);

    if (task.q.cols) {
      lanes::set_unit_vector(a, team.lane);
      q.apply(steps, a);
      lanes::poison_if(status != 0, a);
      store_column_directly(team, window(team, task.q), a);
    }
    return status;
  }

  // Leaves R above the diagonal in `a`, and returns the thread's diagonal entry.
  static LADNN_DEVICE Real<T> triangularise(const Team<N>& team, Shared& q, T (&a)[N], int steps) {
    Real<T> diagonal = 0;
    for_each_step<N>(steps, [&](int k, int from) {
      if (team.lane == k) q.tile[k].write(a, from);
      sync_warp();
      const TeamReflector<T> h(team, q.tile[k][team.lane], k);
      q.tile[k][team.lane] = h.entry;
      if (team.lane == k) {
        q.tau[k] = h.tau;
        diagonal = h.beta;
      }
      sync_warp();
      reflect(q.tile[k], lanes::conj(h.tau), a, from);
    });
    return diagonal;
  }
};

}  // namespace

template <>
Algorithms small_algorithms<QR>() {
  return SmallAlgorithms<QR, TeamQR>::list();
}

template <>
Algorithms small_algorithms<Householder>() {
  return SmallAlgorithms<Householder, TeamQR>::list();
}

}  // namespace ladnn::cuda
