// Determinants in a team: scale each row, eliminate, and multiply the pivots with their exponents
// kept apart.
#include "cuda/determinant.cuh"
#include "cuda/small/algorithms.cuh"
#include "cuda/small/team_elimination.cuh"

namespace ladnn::cuda {
namespace {

template <class T, int N>
struct TeamDet {
  using Shared = Tile<T, N>;
  using R = Real<T>;

  static LADNN_DEVICE int32_t run(const Team<N>& team, Shared& tile, const DetTask<T, R>& task) {
    const auto n = static_cast<int>(task.src.rows);
    T a[N];
    load_row(team, window(team, task.src), a, &tile);
    const int32_t status = team.screen(a, kInfoNonFinite);
    const R row_exponent = -lanes::scale_exponent(lanes::normalise(a));
    const Elimination<T, N> elimination(team, a, n, tile);

    const auto det = product_across<N>(lanes::WideProduct<T>::of(
        elimination.swapped == team.lane ? elimination.pivot : -elimination.pivot,
        team.lane < n ? row_exponent : R(0)));
    if (team.is_live && team.lane == 0) write_determinant(task, team.index, det, status);
    return status;
  }
};

}  // namespace

template <>
Algorithms small_algorithms<Det>() {
  return SmallAlgorithms<Det, TeamDet>::list();
}

template <>
Algorithms small_algorithms<SlogDet>() {
  return SmallAlgorithms<SlogDet, TeamDet>::list();
}

}  // namespace ladnn::cuda
