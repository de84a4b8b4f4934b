// Runs the chosen cells as Google Benchmarks. A fault on a GPU spoils the whole process, so the
// cells run in a child, and a new child takes over after a cell that kills or hangs one.
#include <benchmark/benchmark.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <iostream>
#include <map>

#include "common/check.h"
#include "options.h"
#include "report.h"

namespace ladnn::bench {
namespace {

template <class T>
std::span<T> shared_with_children(size_t count) {
  void* memory =
      mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail("cannot map memory: ", std::strerror(errno));
  std::uninitialized_value_construct_n(static_cast<T*>(memory), count);
  return {static_cast<T*>(memory), count};
}

/// `Report` prints the table.
class SilentReporter : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

class Session {
 public:
  explicit Session(const Options& options)
      : options_(options),
        cells_(options.cells),
        report_(cells_, options.csv_path),
        outcomes_(shared_with_children<Outcome>(cells_.size())),
        current_(shared_with_children<std::optional<size_t>>(1).front()) {}

  int run() {
    std::map<const Subject*, int> losses;
    for (int status = run_in_child(); status != 0; status = run_in_child()) {
      if (!current_) return 1;  // no cell is to blame, and the child has said why
      const size_t index = *current_;
      if (!outcomes_[index].ran) {
        const bool timed_out = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
        outcomes_[index] = report_.add_failure(cells_[index], timed_out ? "timed out" : "crashed");
      }
      if (++losses[cells_[index].subject] == kMostLossesForOperator) give_up_after(index);
    }
    return report_.summarise(outcomes_);
  }

 private:
  static constexpr int kMostLossesForOperator = 3;

  int run_in_child() {
    current_.reset();
    const pid_t child = fork();
    if (child < 0) fail("cannot start a process: ", std::strerror(errno));
    if (child == 0) {
      run_remaining_cells();
      stopwatches_.clear();
      std::exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return status;
  }

  void give_up_after(size_t index) {
    for (size_t i = index + 1; i < cells_.size(); ++i) {
      if (cells_[i].subject != cells_[index].subject) continue;
      outcomes_[i] = report_.add_failure(cells_[i], "not run: this operator keeps crashing");
    }
  }

  void run_remaining_cells() {
    for (size_t i = 0; i < cells_.size(); ++i) {
      if (outcomes_[i].ran) continue;
      stopwatches_.try_emplace(cells_[i].backend, cells_[i].backend, options_.repetitions);
      // The one iteration reports the stopwatch's median.
      benchmark::RegisterBenchmark(cells_[i].label().c_str(),
                                   [this, i](benchmark::State& state) { run_cell(i, state); })
          ->UseManualTime()
          ->Iterations(1)
          ->Unit(benchmark::kMicrosecond);
    }
    SilentReporter silent;
    if (!stopwatches_.empty()) benchmark::RunSpecifiedBenchmarks(&silent);
  }

  void run_cell(size_t index, benchmark::State& state) {
    const Cell& cell = cells_[index];
    Stopwatch& stopwatch = stopwatches_.at(cell.backend);
    current_ = index;
    alarm(options_.timeout_seconds);
    while (state.KeepRunning()) {
      try {
        const Measurement measured = stopwatch.measure(cell);
        const double larger_us = cell.larger_cell ? outcomes_[*cell.larger_cell].us : 0;
        outcomes_[index] = report_.add(cell, measured, judge(cell, measured, larger_us));
        state.SetIterationTime(1e-6 * measured.us);
        state.SetLabel(measured.algorithm);
        state.counters["error_ratio"] = measured.error_ratio;
        for (const Measurement::Route& rival : measured.rivals) {
          state.counters[rival.name + " us"] = rival.us;
        }
      } catch (const std::exception& error) {
        outcomes_[index] = report_.add_failure(cell, error.what());
        state.SkipWithError(error.what());
      }
    }
    if (!stopwatch.is_usable()) std::_Exit(1);
    alarm(0);
  }

  const Options& options_;
  std::span<const Cell> cells_;
  Report report_;
  std::span<Outcome> outcomes_;
  std::optional<size_t>& current_;
  std::map<HandleType, Stopwatch> stopwatches_;
};

}  // namespace
}  // namespace ladnn::bench

int main(int argc, char** argv) try {
  using namespace ladnn::bench;
  benchmark::Initialize(&argc, argv, [] { std::cout << kUsage; });
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  const Options options = parse_options(arguments);
  return Session(options).run();
} catch (const std::exception& error) {
  std::cerr << "ladnn_bench: " << error.what() << '\n';
  return 1;
}
