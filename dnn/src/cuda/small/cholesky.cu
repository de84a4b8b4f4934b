#include "cuda/small/algorithms.cuh"
#include "cuda/small/team_cholesky.cuh"

namespace ladnn::cuda {
namespace {

template <class T, int N>
struct TeamCholesky {
  using Shared = Tile<T, N>;

  static LADNN_DEVICE int32_t run(const Team<N>& team, Shared& tile, const CholeskyTask<T>& task) {
    T a[N];
    load_row(team, window(team, task.src), a, &tile, Part::lower());
    team.drop_imaginary_diagonal(a);
    int32_t status = team.screen(a, kInfoNonFinite);
    status = graver(status, factor_cholesky(team, tile, a, static_cast<int>(task.src.rows)));
    lanes::poison_if(status != 0, a);
    store_column(team, window(team, task.dst).transposed(), a, &tile);
    return status;
  }
};

}  // namespace

template <>
Algorithms small_algorithms<Cholesky>() {
  return SmallAlgorithms<Cholesky, TeamCholesky>::list();
}

}  // namespace ladnn::cuda
