#include "cpu/threads.h"

#include <omp.h>
#include <pthread.h>

#include <cfenv>

#include "cpu/crossovers.h"

namespace ladnn::cpu {
namespace {

// A child of fork() would wait for ever for the workers of GCC's OpenMP, which it does not inherit.
// So they end before each fork, and both processes start new ones when they need them.
[[maybe_unused]] const int kForkHandler =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);

}  // namespace

Threads::Threads() : count_(omp_get_max_threads()), follows_openmp_(true) {}

Threads::Threads(int count, Handle::ParallelFor parallel_for)
    : count_(count), follows_openmp_(false), parallel_for_(std::move(parallel_for)) {}

int Threads::available() const {
  if (!parallel_for_ && omp_in_parallel()) return 1;
  return follows_openmp_ ? std::min(count_, omp_get_max_threads()) : count_;
}

int Threads::workers_for(int64_t pieces, double nanoseconds) const {
  const double each = std::min(nanoseconds / crossovers::kLeastNanosecondsForThread, 1.0);
  return static_cast<int>(std::clamp<double>(each * static_cast<double>(pieces), 1, count_));
}

void Threads::start() const {
  if (!parallel_for_) run(1, [](int /*task*/) {});
}

void Threads::run(int tasks, const std::function<void(int)>& task) const {
  // Workers round, and treat subnormal numbers, as the caller does.
  std::fenv_t callers;
  std::fegetenv(&callers);
  auto as_caller = [&](int index) {
    std::fenv_t own;
    std::fegetenv(&own);
    std::fesetenv(&callers);
    task(index);
    std::fesetenv(&own);
  };
  if (parallel_for_) return parallel_for_(tasks, std::ref(as_caller));
    // Always the whole team: GCC's OpenMP ends and starts threads whenever its size changes.
#pragma omp parallel for num_threads(available()) schedule(static, 1)
  for (int index = 0; index < tasks; ++index) as_caller(index);
}

}  // namespace ladnn::cpu
