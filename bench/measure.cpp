#include "measure.h"

#include <limits>

#include "workload.h"

namespace ladnn::bench {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();

// The lower of two middle values, so that one disturbed sample of two does no harm.
double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[(samples.size() - 1) / 2];
}

}  // namespace

Stopwatch::Stopwatch(HandleType backend, int repetitions)
    : platform_(make_platform(backend)), repetitions_(repetitions) {
  if (backend != HandleType::CUDA) return;
  constexpr size_t kBytes = size_t{128} << 20;
  moving_us(kBytes);  // wakes the clocks
  us_per_byte_ = moving_us(kBytes) / kBytes;
}

// A copy reads half of the bytes and writes the other half.
double Stopwatch::moving_us(size_t bytes) const {
  const size_t half = bytes / 2;
  platform_->release_all();
  std::byte *from = platform_->allocate(half), *to = platform_->allocate(half);
  platform_->poison(from, half);
  return median_us({.run = [&] { platform_->copy(to, from, half); }}, kNever);
}

// Slow work gets fewer repetitions, and so does work that has no hope of winning.
double Stopwatch::median_us(const Trial& trial, double to_beat_us) const {
  const double budget_us = 4e3 * repetitions_;
  const auto sample = [&] {
    trial.restore();
    return platform_->time(trial.run);
  };
  sample();
  std::vector<double> samples;
  double spent_us = 0;
  do {
    samples.push_back(sample());
    spent_us += samples.back();
  } while (std::ssize(samples) < repetitions_ && spent_us < budget_us &&
           std::ranges::min(samples) < 2 * to_beat_us);
  trial.verify();
  return median(samples);
}

double Stopwatch::host_overhead_us(const std::function<void()>& call) const {
  constexpr int kCalls = 100;  // too few to fill the launch queue, which would block the host
  const auto us_for_each = [&](const std::function<void()>& work) {
    double us = 0;
    platform_->time([&] {
      us = time_on_host([&] {
        for (int i = 0; i < kCalls; ++i) work();
      });
    });
    return us / kCalls;
  };
  std::vector<double> calls, launches;
  for (int round = 0; round < repetitions_ + 2; ++round) {
    calls.push_back(us_for_each(call));
    launches.push_back(us_for_each([&] { platform_->run_nothing(); }));
  }
  return median(calls) - median(launches);
}

double Stopwatch::rival_us(const Rival& rival, const Cell& cell, double to_beat_us) const {
  const auto scaled_from = [&](int64_t count) {
    const double scale = static_cast<double>(cell.batch) / static_cast<double>(count);
    platform_->release_all();
    return scale * median_us(rival.prepare(count), to_beat_us / scale);
  };
  if (rival.is_loop) return scaled_from(std::min<int64_t>(cell.batch, cell.size() < 512 ? 4 : 1));

  // A part that fills the GPU, and takes far longer than a launch, shows that a route is hopeless.
  constexpr int64_t kPart = 16384;
  constexpr double kLongPartUs = 500;
  if (to_beat_us != kNever && cell.batch > kPart) {
    const double estimate = scaled_from(kPart);
    const double part_us = estimate * kPart / static_cast<double>(cell.batch);
    if (part_us > kLongPartUs && estimate > 2 * to_beat_us) return estimate;
  }
  return scaled_from(cell.batch);
}

void Stopwatch::race_rivals(const Cell& cell, Measurement& result) const {
  const bool loops_are_hopeless = cell.size() <= 32 && cell.batch >= 1024;
  double best_us = kNever;
  for (const Rival& rival : platform_->rivals(cell)) {
    if (rival.is_loop && loops_are_hopeless && best_us != kNever) continue;
    try {
      result.rivals.push_back({rival.name, rival_us(rival, cell, best_us)});
      best_us = std::min(best_us, result.rivals.back().us);
    } catch (const Error& error) {
      result.rival_failures.push_back(rival.name + ": " + error.what());
      if (!is_usable()) break;
    }
  }
  std::ranges::sort(result.rivals, {}, &Measurement::Route::us);
}

Measurement Stopwatch::measure(const Cell& cell) {
  platform_->release_all();
  const Workload workload(*platform_, cell);
  Measurement result{.algorithm = workload.algorithm(),
                     .memory_us = us_per_byte_ * static_cast<double>(workload.bytes())};
  const Trial trial{.run = [&] { workload.run(); }};
  workload.poison_outputs();
  result.us = cell.host_overhead ? host_overhead_us(trial.run) : median_us(trial, kNever);
  result.error_ratio = workload.check();
  // On the host, the rate depends on which cache holds the cell.
  if (cell.backend != HandleType::CUDA) result.memory_us = moving_us(workload.bytes());
  if (cell.races_rivals && !cell.has_16_bits()) race_rivals(cell, result);
  return result;
}

}  // namespace ladnn::bench
