// Solve and inverse in a team: the factors go from the elimination's registers to shared memory,
// and no further.
#include "cuda/small/algorithms.cuh"
#include "cuda/small/team_elimination.cuh"
#include "cuda/small/team_substitution.cuh"

namespace ladnn::cuda {
namespace {

template <class T, int N>
struct TeamSolve {
  using Shared = Factors<T, N>;

  static LADNN_DEVICE int32_t run(const Team<N>& team, Shared& factors, const SolveTask<T>& task) {
    const auto n = static_cast<int>(task.src.rows);
    T a[N];
    load_row(team, window(team, task.src), a, &factors.tile);
    int32_t status = team.screen(a, kInfoNonFinite);
    const Elimination<T, N> elimination(team, a, n, factors.tile);
    status = graver(status, elimination.first_zero_pivot(team));
    // An overflow elsewhere in the factors reaches a later pivot or the solution.
    status = graver(status, team.screen(elimination.pivot, kInfoOverflow));

    factors.tile[elimination.position].write(a);
    factors.upper_diagonal[team.lane] = lanes::Divisor<T>(elimination.pivot);
    // NaN can make a row of padding the pivot, and no index may then leave the matrix.
    factors.in_rows[elimination.position] = status ? elimination.position : team.lane;
    sync_warp();
    const Substitution<T, N> substitution{team, factors, n, Triangle::Unit, Triangle::Stored};
    return settle_columns(team, task.columns,
                          graver(status, substitution.solve(task.columns, InOrder{})));
  }
};

}  // namespace

template <>
Algorithms small_algorithms<Solve>() {
  return SmallAlgorithms<Solve, TeamSolve>::list();
}

template <>
Algorithms small_algorithms<MatrixInverse>() {
  return SmallAlgorithms<MatrixInverse, TeamSolve>::list();
}

}  // namespace ladnn::cuda
