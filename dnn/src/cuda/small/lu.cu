// LU in a team: eliminate, then put the rows in order through shared memory.
#include "cuda/small/algorithms.cuh"
#include "cuda/small/team_elimination.cuh"

namespace ladnn::cuda {
namespace {

template <class T, int N>
struct TeamLU {
  using Shared = Tile<T, N>;

  static LADNN_DEVICE int32_t run(const Team<N>& team, Shared& tile, const LUTask<T>& task) {
    T a[N];
    load_row(team, window(team, task.src), a, &tile);
    int32_t status = team.screen(a, kInfoNonFinite);
    const Elimination<T, N> elimination(team, a, static_cast<int>(task.pivots.cols), tile);
    status = graver(status, team.screen(a, kInfoOverflow));

    lanes::poison_if(status != 0, a);
    tile[elimination.position].write(a);
    sync_warp();
    LADNN_UNROLL
    for (int i = 0; i < N; ++i) a[i] = tile[i][team.lane];
    store_column_directly(team, window(team, task.lu), a);
    store_entry(team, task.pivots, 1 + (status ? team.lane : elimination.swapped));
    const int32_t singular = elimination.first_zero_pivot(team);
    return status ? status : singular;
  }
};

}  // namespace

template <>
Algorithms small_algorithms<LU>() {
  return SmallAlgorithms<LU, TeamLU>::list();
}

}  // namespace ladnn::cuda
