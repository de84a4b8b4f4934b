// Launches a team method: a class template over <T, N> with a `Shared` type for each team, and
//   static int32_t run(const Team<N>&, Shared&, const Task&), which returns the matrix's `info`.
#pragma once

#include "cuda/launch.cuh"
#include "cuda/small/team_io.cuh"

namespace ladnn::cuda {

inline constexpr int kTeamBlockThreads = 128;

/// The distance between teams' shared memory, which sets the teams of a warp in different banks.
template <class T, int N, class Shared>
inline constexpr int kTeamStride = (sizeof(Shared) + 127) / 128 * 128 +
                                   (N * sizeof(T) < 128 ? N * sizeof(T) : 16);

template <class T, int N, class Shared>
LADNN_DEVICE Shared& team_memory(int slot) {
  const int offset = slot * kTeamStride<T, N, Shared>;
  return *reinterpret_cast<Shared*>(shared_memory<char>() + offset);
}

/// With several slabs, `info` has an entry for each team.
template <template <class, int> class Method, class T, int N, class Task>
__global__ void __launch_bounds__(kTeamBlockThreads)
    team_kernel(const __grid_constant__ Task task, int count, int slabs, int32_t* info) {
  const Team<N> team(count, slabs);
  auto& shared = team_memory<T, N, typename Method<T, N>::Shared>(team.slot);
  const int32_t status = Method<T, N>::run(team, shared, task);
  if (info && team.is_live && team.lane == 0) info[team.index * slabs + team.slab] = status;
}

template <template <class, int> class Method, class T, int N, class Task>
void launch_teams(const CudaBackend& backend, const Task& task, int count, int slabs,
                  int32_t* info) {
  constexpr int kTeams = kTeamBlockThreads / N;
  constexpr size_t kBytes = size_t{kTeams} * kTeamStride<T, N, typename Method<T, N>::Shared>;
  static_assert(kBytes <= size_t{99} * 1024, "the most that every supported GPU gives a block");
  launch(backend, team_kernel<Method, T, N, Task>,
         {ceil_div(int64_t{count} * slabs, kTeams), kTeamBlockThreads, kBytes}, task, count, slabs,
         info);
}

}  // namespace ladnn::cuda
