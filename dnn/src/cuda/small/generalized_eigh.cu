// The generalised eigenproblem in a team. The Cholesky factor L of the metric stays in shared
// memory while the team finds the eigenvectors y of L^-1 * src * L^-H, and then gives v = L^-H * y.
#include "cuda/small/algorithms.cuh"
#include "cuda/small/column_sweep.cuh"
#include "cuda/small/team_cholesky.cuh"
#include "cuda/small/team_eigenpairs.cuh"

namespace ladnn::cuda {
namespace {

template <class T, int N>
struct TeamGeneralizedEigh {
  using R = Real<T>;
  struct Shared : TeamEigenpairs<T, N>::Shared {
    /// L below the diagonal, and L^H above it.
    Tile<T, N> factor;
    lanes::Divisor<T> diagonal[N];
  };

  static LADNN_DEVICE int32_t run(const Team<N>& team, Shared& shared,
                                  const GeneralizedEighTask<T, R>& task) {
    const auto n = static_cast<int>(task.src.rows);
    const bool want_vectors = task.vectors.cols > 0;
    T a[N];
    int32_t status = factor_metric(team, shared, task.metric, a);
    status = graver(status, load_hermitian(team, task.src, a, shared.q.tile));
    const R first_scale = lanes::moderate_scale(team.rough_max(lanes::largest_part(a)));
    lanes::multiply(a, first_scale);
    team.mirror(a, shared.q.tile);
    LADNN_NO_UNROLL
    for (int side = 0; side < 2; ++side) {
      sweep(shared, n, Triangle::Stored, Triangle::Absent).solve(a);
      team.transpose(a, &shared.q.tile);
      lanes::for_each(a, [](T& x) { x = lanes::conj(x); });
    }
    team.drop_imaginary_diagonal(a);
    status = graver(status, team.screen(a, kInfoOverflow));

    TeamEigenpairs<T, N> pairs(team, shared, a, n, task.first, want_vectors, status);
    if (want_vectors) {
      pairs.take_vector(team, shared, a);
      sweep(shared, n, Triangle::Absent, Triangle::Stored).solve(a);
      lanes::fix_phase_at_any_scale(a);
      if (team.any(team.lane < task.vectors.cols && lanes::has_non_finite(a)))
        status = graver(status, kInfoOverflow);
    }
    const lanes::Rescale<R> unscale(lanes::inverse_scale(first_scale), pairs.scale);
    store_value(team, task.values, unscale(pairs.value), status);
    if (!want_vectors) return status;
    lanes::poison_if(status != 0, a);
    store_column_directly(team, window(team, task.vectors), a);
    return status;
  }

  static LADNN_DEVICE ColumnSweep<T, N> sweep(const Shared& shared, int n, Triangle lower,
                                              Triangle upper) {
    return {shared.factor, n, lower, upper, shared.diagonal, shared.diagonal};
  }

  static LADNN_DEVICE int32_t factor_metric(const Team<N>& team, Shared& shared,
                                            const Matrices<const T>& metric, T (&row)[N]) {
    load_row(team, window(team, metric), row, &shared.factor, Part::lower());
    team.drop_imaginary_diagonal(row);
    int32_t status = team.screen(row, kInfoNonFinite);
    status =
        graver(status, factor_cholesky(team, shared.factor, row, static_cast<int>(metric.rows)));
    team.transpose(row, &shared.factor);
    lanes::for_each(row, [](T& x) { x = lanes::conj(x); });
    team.mirror(row, shared.factor);
    shared.factor[team.lane].write(row);
    shared.diagonal[team.lane] = lanes::Divisor<T>(shared.factor[team.lane][team.lane]);
    sync_warp();
    return status;
  }
};

}  // namespace

template <>
Algorithms small_algorithms<GeneralizedEigh>() {
  return SmallAlgorithms<GeneralizedEigh, TeamGeneralizedEigh>::list();
}

}  // namespace ladnn::cuda
