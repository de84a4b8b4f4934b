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
    team_kernel(const __grid_constant__ Task task, int count, int slabs, int32_t* info,
                const __grid_constant__ HalfResults halves) {
  const Team<N> team(count, slabs);
  auto& shared = team_memory<T, N, typename Method<T, N>::Shared>(team.slot);
  int32_t status = Method<T, N>::run(team, shared, task);
  if (kMayBeHalf<T> && halves.format.storage != Storage::Native) {
    // A failed matrix may have stored Inf on its way, and is NaN by now. A singular LU is not.
    constexpr bool kStands = std::is_same_v<Task, LUTask<T>>;
    if (team.any(team.overflowed) && (status == kInfoSuccess || kStands)) status = kInfoOverflow;
    sync_warp();
    if (status == kInfoOverflow && team.is_live) halves.withdraw(team.index, team.lane, N);
  }
  if (info && team.is_live && team.lane == 0) info[team.index * slabs + team.slab] = status;
}

template <template <class, int> class Method, class T, int N>
inline constexpr size_t kTeamBlockBytes =
    size_t{kTeamBlockThreads / N} * kTeamStride<T, N, typename Method<T, N>::Shared>;

/// The largest team whose block needs no more shared memory than every supported GPU gives.
template <template <class, int> class Method, class T>
inline constexpr int kLargestTeam = kTeamBlockBytes<Method, T, 32> <= size_t{99} * 1024 ? 32 : 16;

template <template <class, int> class Method, class T, int N, class Task>
void launch_teams(const Problem& problem, const Task& task, int slabs, int32_t* info) {
  const int64_t count = problem.batch_size();
  launch(backend_of(problem), team_kernel<Method, T, N, Task>,
         {ceil_div(count * slabs, kTeamBlockThreads / N), kTeamBlockThreads,
          kTeamBlockBytes<Method, T, N>},
         task, static_cast<int>(count), slabs, info, HalfResults::of(problem));
}

}  // namespace ladnn::cuda
