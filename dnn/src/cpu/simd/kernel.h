// Defines `Kernel` for this instruction set: the CUDA threads' code for the smallest squares, and
// the looped code for all else.
#pragma once

#include "cpu/crossovers.h"
#include "cpu/simd/lane.h"
#include "lanes/cholesky.h"
#include "lanes/functions.h"
#include "lanes/minors.h"

namespace ladnn::cpu {
namespace LADNN_ISA {

template <class Task>
using ElementIn = std::remove_const_t<std::remove_pointer_t<decltype(Task{}.src.data)>>;
template <class Task>
using LaneFor = Lane<decltype(std::real(ElementIn<Task>{}))>;

template <class Task>
concept IsSingularFunction = requires(Task task) {
  task.weights;
};

template <int N, int Columns, class Task>
[[gnu::noinline, gnu::flatten]] void run_unrolled(const Task& given, const Job& job) {
  using S = ElementIn<Task>;
  using L = Lane<S>;
  Task task = given;
  task.src.rows = task.src.cols = N;
  int32_t* const info = job.info;
  for (int64_t first = job.first, end = job.end; first < end; first += L::kWidth) {
    L lane({first, static_cast<int>(end - first < L::kWidth ? end - first : L::kWidth)});
    if constexpr (Columns > 0) {
      lane.store_info(info, lanes::run<N, Columns>(lane, task));
    } else if constexpr (N <= 4 && std::is_same_v<Task, DetTask<S, S>>) {
      lane.store_info(info, lanes::run_by_minors<N>(lane, task));
    } else {
      lane.store_info(info, lanes::run<N>(lane, task));
    }
  }
}

/// The unrolled function for this task, or null.
template <class Task, int N = crossovers::kProfile<Task>.largest_unrolled>
auto unrolled_for([[maybe_unused]] const Task& task) -> void (*)(const Task&, const Job&) {
  if constexpr (N < 2 || !Isa::kIsTuned || !std::is_floating_point_v<ElementIn<Task>>) {
    return nullptr;
  } else if (task.src.rows != N || task.src.cols != N) {
    return unrolled_for<Task, N - 1>(task);
  } else if constexpr (IsSingularFunction<Task>) {
    return task.columns.out.cols <= N ? run_unrolled<N, 0, Task> : nullptr;
  } else if constexpr (HasColumns<Task>) {
    if constexpr (N <= crossovers::kLargestUnrolledInverse &&
                  std::is_same_v<Task, SolveTask<ElementIn<Task>>>) {
      if (task.columns.out.cols == N) return run_unrolled<N, N, Task>;
    }
    return task.columns.out.cols == 1 ? run_unrolled<N, 1, Task> : nullptr;
  } else {
    return run_unrolled<N, 0, Task>;
  }
}

/// Whether the few matrices at a batch's end finish sooner one by one, with all lanes sharing each
/// one's right-hand sides. A factorisation costs about as much as rows / 2 of those.
template <class Task>
bool better_one_by_one([[maybe_unused]] const Task& task, [[maybe_unused]] int64_t count) {
  if constexpr (HasColumns<Task> && !IsSingularFunction<Task>) {
    const int64_t setup = task.src.rows / 2 + 6, columns = task.columns.out.cols;
    return count * (setup + 1 + columns / LaneFor<Task>::kWidth) < setup + columns;
  } else {
    return false;
  }
}

template <class Task>
[[gnu::noinline, gnu::flatten]] void run_looped(const Task& task, const Job& job) {
  using L = LaneFor<Task>;
  WorkspaceBundle bundle(job.scratch);
  lanes::Looped<L, Task> algorithm(task, bundle);
  for (int64_t first = job.first, count = 0; first < job.end; first += count) {
    count = job.end - first < L::kWidth ? job.end - first : L::kWidth;
    if (count < L::kWidth && better_one_by_one(task, count)) count = 1;
    L lane({first, static_cast<int>(count)}, count == L::kWidth && first > job.first);
    lane.store_info(job.info, algorithm.run(lane));
  }
}

}  // namespace LADNN_ISA

template <class Isa, class Task>
[[gnu::flatten]] size_t Kernel<Isa, Task>::scratch_in_bytes(const Task& task) {
  if (LADNN_ISA::unrolled_for(task)) return 0;
  WorkspaceBundle bundle;
  [[maybe_unused]] const lanes::Looped<LADNN_ISA::LaneFor<Task>, Task> algorithm(task, bundle);
  return bundle.size_in_bytes();
}

template <class Isa, class Task>
void Kernel<Isa, Task>::run(const Task& task, const Job& job) {
  const auto unrolled = LADNN_ISA::unrolled_for(task);
  unrolled ? unrolled(task, job) : LADNN_ISA::run_looped(task, job);
}

/// Compiles an operator's kernels for the four types.
#define LADNN_KERNELS(Opr)                                                  \
  template struct Kernel<LADNN_ISA::Isa, TaskOf<Opr, float>>;               \
  template struct Kernel<LADNN_ISA::Isa, TaskOf<Opr, double>>;              \
  template struct Kernel<LADNN_ISA::Isa, TaskOf<Opr, std::complex<float>>>; \
  template struct Kernel<LADNN_ISA::Isa, TaskOf<Opr, std::complex<double>>>

}  // namespace ladnn::cpu
