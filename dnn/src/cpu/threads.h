// The threads of a CPU handle: OpenMP's, or a pool that the caller lends.
#pragma once

#include <algorithm>
#include <atomic>

#include "ladnn/handle.h"

namespace ladnn::cpu {

class Threads {
 public:
  /// OpenMP's usual number.
  Threads();
  /// OpenMP's if `parallel_for` is empty.
  Threads(int count, Handle::ParallelFor parallel_for);

  /// The most that any call uses. Workspace sizes rest on this, so it never changes.
  int count() const { return count_; }
  /// Those that a call may use now: fewer after `omp_set_num_threads`, or in a parallel region.
  int available() const;
  /// How many are worth waking for so many pieces of work, each of about this time.
  int workers_for(int64_t pieces, double nanoseconds) const;

  /// Makes OpenMP's threads ahead of the first call.
  void start() const;

  /// Covers [0, count) with calls of `work(worker, first, end)`, where `first` is a multiple of
  /// `grain`. No two calls with the same `worker`, which is below `workers`, run at once.
  template <class Work>
  void share(int workers, int64_t count, int64_t grain, Work work) const {
    if (workers > 1) workers = std::min(workers, available());
    if (workers == 1) return work(0, int64_t{0}, count);
    // Several turns each even out the workers' speeds.
    constexpr int64_t kTurns = 8;
    const int64_t step = grain * std::max<int64_t>(1, count / (grain * kTurns * workers));
    std::atomic<int64_t> next = 0;
    auto take_turns = [&](int worker) {
      for (int64_t first = 0; (first = next.fetch_add(step)) < count;) {
        work(worker, first, std::min(first + step, count));
      }
    };
    run(workers, std::ref(take_turns));
  }

 private:
  void run(int tasks, const std::function<void(int)>& task) const;

  int count_;
  bool follows_openmp_;
  Handle::ParallelFor parallel_for_;
};

}  // namespace ladnn::cpu
