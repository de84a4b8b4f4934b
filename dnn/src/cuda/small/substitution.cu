// Solves with given factors, in a team.
#include "cuda/small/algorithms.cuh"
#include "cuda/small/team_substitution.cuh"

namespace ladnn::cuda {
namespace {

template <class T, int N>
struct TeamSubstitution {
  using Shared = Factors<T, N>;

  static LADNN_DEVICE int32_t run(const Team<N>& team, Shared& factors,
                                  const SubstitutionTask<T>& task) {
    const auto n = static_cast<int>(task.src.rows);
    prefetch_column(team, task.columns);
    int32_t status = load_factors(team, factors, task);
    status = graver(status, load_swaps(team, factors, task));

    const T diagonal = factors.tile[team.lane][team.lane];
    status = graver(status,
                    team.first(task.has_diagonal() && team.lane < n && lanes::is_zero(diagonal)));
    factors.lower_diagonal[team.lane] = lanes::Divisor<T>(lanes::conj_if(task.mirrored, diagonal));
    factors.upper_diagonal[team.lane] = lanes::Divisor<T>(diagonal);
    sync_warp();
    const Substitution<T, N> substitution{team, factors, n, task.lower, task.upper};
    return settle_columns(team, task.columns,
                          graver(status, substitution.solve(task.columns, factors.out_rows)));
  }

  // With a mirrored factor, the tile gets the upper triangle's diagonal.
  static LADNN_DEVICE int32_t load_factors(const Team<N>& team, Shared& factors,
                                           const SubstitutionTask<T>& task) {
    T column[N];
    load_column(team, window(team, task.src), column, &factors.tile, task.part());
    const int32_t status = team.screen(column, kInfoNonFinite);
    LADNN_UNROLL
    for (int i = 0; i < N; ++i) factors.tile[i][team.lane] = column[i];
    if (!task.mirrored) return status;
    sync_warp();
    factors.tile[team.lane].visit(0, N, [&](int i, T in_row) {
      column[i] = lanes::select(i < team.lane, in_row, lanes::conj(column[i]));
    });
    factors.tile[team.lane].write(column);
    return status;
  }

  // Each thread follows its own row through the swaps; one that is out of range is left out.
  static LADNN_DEVICE int32_t load_swaps(const Team<N>& team, Shared& factors,
                                         const SubstitutionTask<T>& task) {
    const auto count = static_cast<int>(task.pivots.cols);
    if (count == 0) {
      factors.in_rows[team.lane] = factors.out_rows[team.lane] = team.lane;
      return kInfoSuccess;
    }
    const int32_t given =
        team.lane < count ? task.pivots.at(team.index)[team.lane * task.pivots.col_stride] : 0;
    const bool valid = given >= 1 && given <= count;
    const int partner = valid ? given - 1 : team.lane;
    int position = team.lane;
    for (int k = 0; k < count; ++k) {
      const int other = team.from(k, partner);
      if (position == k || position == other) position ^= k ^ other;
    }
    factors.in_rows[position] = task.swaps_last ? position : team.lane;
    factors.out_rows[position] = task.swaps_last ? team.lane : position;
    return team.any(team.lane < count && !valid) ? kInfoBadPivot : kInfoSuccess;
  }
};

}  // namespace

template <>
Algorithms small_algorithms<LUSolve>() {
  return SmallAlgorithms<LUSolve, TeamSubstitution>::list();
}

template <>
Algorithms small_algorithms<TriangularSolve>() {
  return SmallAlgorithms<TriangularSolve, TeamSubstitution>::list();
}

template <>
Algorithms small_algorithms<CholeskySolve>() {
  return SmallAlgorithms<CholeskySolve, TeamSubstitution>::list();
}

}  // namespace ladnn::cuda
