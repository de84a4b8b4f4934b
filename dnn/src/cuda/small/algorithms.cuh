// The two algorithms that every operator has for small matrices, made from its lane and team code.
#pragma once

#include "cuda/crossovers.h"
#include "cuda/own_algorithms.h"
#include "cuda/small/team_columns.cuh"
#include "cuda/small/team_kernel.cuh"
#include "cuda/small/thread.cuh"

namespace ladnn::cuda {

template <class Opr, template <class, int> class TeamMethod>
class SmallAlgorithms {
 public:
  static Algorithms list() {
    constexpr Attribute kAttributes = Attribute::CAPTURABLE | Attribute::BATCH_INVARIANT;
    return {algorithm<ByThreads>("thread", kAttributes), algorithm<ByTeams>("team", kAttributes)};
  }

 private:
  template <class Task>
  static int64_t side_of(const Task& task) {
    return std::max(task.src.rows, task.src.cols);
  }

  template <class Task>
  static int64_t columns_of(const Task& task) {
    if constexpr (requires { task.columns; }) {
      return task.columns.out.cols;
    } else {
      return 0;
    }
  }

  struct Preference {
    static BatchRange preferred(const Problem& problem) {
      const bool shares_factors = std::is_same_v<Opr, Solve> &&
                                  problem.input(0).batch.distinct().size() < problem.batch_size();
      return shares_factors ? kNeverPreferred : kAlwaysPreferred;
    }
  };

  template <class T>
  struct ByThreads : Preference {
    static const char* decline(const Problem& problem) {
      const auto task = task_of<Opr, T>(problem);
      return std::max(side_of(task), columns_of(task)) > 4 ? "it takes up to 4 rows and columns"
                                                           : nullptr;
    }

    static bool converts(const Problem& /*problem*/) { return true; }

    static void run(const Problem& problem) {
      const auto task = task_of<Opr, T>(problem);
      const int64_t side = std::max(side_of(task), columns_of(task));
      if (side <= 2) return start<2>(problem, task);
      return side == 3 ? start<3>(problem, task) : start<4>(problem, task);
    }

    template <int N, class Task>
    static void start(const Problem& problem, const Task& task) {
      using Lane = ThreadLane<T, N>;
      auto* kernel = thread_kernel<T, N, N, Task>;
      if constexpr (kHasNarrowForm<N, Lane, Task>) {
        if (columns_of(task) == 1) kernel = thread_kernel<T, N, 1, Task>;
      }
      const auto count = static_cast<int>(problem.batch_size());
      launch(backend_of(problem), kernel,
             {ceil_div(count, Lane::kThreads), Lane::kThreads,
              Lane::kThreads / kWarpSize * Lane::kStageBytes},
             task, count, problem.info(), HalfResults::of(problem));
    }
  };

  template <class T>
  struct ByTeams : Preference {
    static constexpr int kLargest = kLargestTeam<TeamMethod, T>;

    static bool has_slabs(const Problem& problem) {
      return columns_of(task_of<Opr, T>(problem)) > crossovers::kColumnsForOneTeam;
    }
    static const char* decline(const Problem& problem) {
      if (side_of(task_of<Opr, T>(problem)) > kLargest) {
        return kLargest == 32 ? "it takes matrices of up to 32 x 32"
                              : "it takes matrices of up to 16 x 16 in this type";
      }
      // Each slab would repeat the decomposition.
      return std::is_same_v<Opr, LeastSquares> && has_slabs(problem)
                 ? "it takes fewer right-hand sides"
                 : nullptr;
    }
    static bool converts(const Problem& problem) { return !has_slabs(problem); }

    ByTeams(const Problem& problem, WorkspaceBundle& bundle)
        : problem(problem), count(static_cast<int>(problem.batch_size())) {
      const int64_t columns = columns_of(task_of<Opr, T>(problem));
      if (!has_slabs(problem)) return;
      const int64_t teams =
          std::min(std::min<int64_t>(columns / kWarpSize, crossovers::kTeamsToFillDevice) * count,
                   crossovers::kTeamsToFillDevice);
      slabs = std::max(static_cast<int>(teams) / count, 1);
      statuses = bundle.take<int32_t>(teams);
    }

    void run() const {
      const auto task = task_of<Opr, T>(problem);
      int32_t* info = slabs > 1 ? statuses : problem.info();
      if (side_of(task) <= 8) {
        launch_teams<TeamMethod, T, 8>(problem, task, slabs, info);
      } else if (side_of(task) <= 16) {
        launch_teams<TeamMethod, T, 16>(problem, task, slabs, info);
      } else {
        launch_teams<TeamMethod, T, kLargest>(problem, task, slabs, info);
      }
      if constexpr (requires { task.columns; }) {
        if (slabs == 1) return;
        launch(backend_of(problem), settle_slabs<T>, {int64_t{count} * slabs, kSettleThreads},
               task.columns.out, statuses, slabs, problem.info());
      }
    }

    const Problem& problem;
    int count, slabs = 1;
    int32_t* statuses = nullptr;
  };
};

}  // namespace ladnn::cuda
