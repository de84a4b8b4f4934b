// Solve as LU and LUSolve. Each distinct `a` is factored once, and its factors are broadcast.
#include "cuda/composed/algorithms.h"
#include "cuda/composed/factors.h"
#include "cuda/small/team_elimination.cuh"
#include "cuda/staging/warps.cuh"
#include "cuda/window.cuh"
#include "ladnn/oprs/lu_solve.h"

namespace ladnn::cuda::composed {
namespace {

/// The first zero pivot of a matrix that fits a team, or 0.
template <class T>
LADNN_DEVICE int32_t first_zero_pivot(Window<const T> a) {
  const Team<kWarpSize> team(1, 1);
  T row[kWarpSize];
  LADNN_UNROLL
  for (int j = 0; j < kWarpSize; ++j) {
    row[j] = team.lane < a.rows && j < a.cols ? a(team.lane, j) : lanes::zero<T>();
  }
  return Elimination<T, kWarpSize>(team, row, a.rows, *shared_memory<Tile<T, kWarpSize>>())
      .first_zero_pivot(team);
}

// An LU that overflowed leaves NaN, which LUSolve takes for bad input. That verdict stands only if
// `b` is bad too. The overflow also hides a zero pivot, which the fused kernels put first. A thread
// looks at each matrix, and its warp reads `a` and `b` in that rare case.
template <class T>
__global__ void __launch_bounds__(kWarpSize)
    restore_overflow(Matrices<const int32_t> lu_info, Matrices<const T> a, Matrices<const T> b,
                     int32_t* info) {
  await_kernel_ahead();
  const int lane = lane_index();
  const int64_t own = int64_t{block_index()} * kWarpSize + lane;
  const unsigned overflowed = ballot(own < b.batch.size() && *lu_info.at(own) == kInfoOverflow);
  for (int owner = 0; owner < kWarpSize && overflowed >> owner != 0; ++owner) {
    if ((overflowed >> owner & 1U) == 0) continue;
    const T* entries = b.at(own - lane + owner);
    lanes::Screen<lanes::Real<T>> screen;
    for (int64_t i = lane; i < b.rows * b.cols; i += kWarpSize) {
      screen.add(entries[b.offset(i / b.cols, i % b.cols)]);
    }
    if (ballot(screen.caught()) != 0) continue;
    const int32_t pivot =
        a.rows > kWarpSize ? 0 : first_zero_pivot(whole(a, static_cast<int>(own - lane + owner)));
    if (lane == owner) info[own] = pivot > 0 ? pivot : kInfoOverflow;
  }
}

template <class T>
class FactorOnce {
 public:
  FactorOnce(const Problem& problem, WorkspaceBundle& bundle, const Route& route)
      : problem_(problem),
        factors_(problem, bundle, route, distinct(problem.input<T>(0))),
        substitute_(problem, bundle, route.attributes,
                    {for_all(factors_.lu, problem), for_all(factors_.pivots, problem),
                     problem.operands[1], problem.operands[2], problem.operands[3]},
                    {}, route.second) {}

  void run() const {
    factors_.factor.run();
    substitute_.run();
    if (!problem_.info()) return;
    launch(
        backend_of(problem_), restore_overflow<T>,
        follow({ceil_div(problem_.batch_size(), kWarpSize), kWarpSize, sizeof(Tile<T, kWarpSize>)}),
        for_all(factors_.info, problem_).template as<const int32_t>(), problem_.input<T>(0),
        problem_.input<T>(1), problem_.info());
  }

 private:
  const Problem& problem_;
  Factors<T> factors_;
  Nested<LUSolve> substitute_;
};

BatchRange when_broadcast(const Problem& problem) {
  const bool broadcast = problem.input(0).batch.distinct().size() < problem.batch_size();
  return broadcast ? kAlwaysPreferred : kNeverPreferred;
}

constexpr Route kFactorOnce = by_default("factor_once");
constexpr Route kInvariant = invariant("factor_once_invariant", when_broadcast);
constexpr Route kGetrf{"getrf", "getrf", "getrs"};
constexpr Route kGetrfBatched{"getrfBatched", "getrfBatched", "getrsBatched"};

}  // namespace

Algorithms solve_algorithms() {
  return along<FactorOnce, kFactorOnce, kInvariant, kGetrf, kGetrfBatched>();
}

}  // namespace ladnn::cuda::composed
