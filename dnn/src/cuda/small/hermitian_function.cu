// A Hermitian matrix function in a team: the eigenvectors go to shared memory, and each thread
// combines them into its column of the result.
#include "cuda/small/algorithms.cuh"
#include "cuda/small/team_eigenpairs.cuh"
#include "cuda/small/team_recombine.cuh"

namespace ladnn::cuda {
namespace {

template <class T, int N>
struct TeamHermitianFunction {
  using R = Real<T>;
  using Shared = typename TeamEigenpairs<T, N>::Shared;

  static LADNN_DEVICE int32_t run(const Team<N>& team, Shared& shared,
                                  const HermitianFunctionTask<T>& task) {
    const auto n = static_cast<int>(task.src.rows);
    T a[N];
    int32_t status = load_hermitian(team, task.src, a, shared.q.tile);
    TeamEigenpairs<T, N> pairs(team, shared, a, n, 0, true, status);
    pairs.take_vector(team, shared, a);
    sync_warp();
    shared.q.tile[team.lane].write(a);
    sync_warp();

    const R largest = lanes::max(-team.from(0, pairs.value), team.from(n - 1, pairs.value));
    const bool cramped = team.lane < n && lanes::room_for(task, pairs.value, pairs.scale) != 1;
    const R room = team.any(cramped) ? lanes::kRoom<R> : R(1);
    lanes::Status<R> own;
    const R weight = lanes::function_of(task, pairs.value, largest, pairs.scale, own, room);
    if (team.any(team.lane < n && own.failed())) status = graver(status, kInfoOutsideDomain);
    store_hermitian(team, task.dst, shared.q.tile, n, weight, R(0), lanes::inverse_scale(room),
                    status);
    return status;
  }
};

}  // namespace

template <>
Algorithms small_algorithms<HermitianFunction>() {
  return SmallAlgorithms<HermitianFunction, TeamHermitianFunction>::list();
}

}  // namespace ladnn::cuda
