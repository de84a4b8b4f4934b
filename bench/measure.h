#pragma once

#include "platform.h"

namespace ladnn::bench {

/// Times are medians, in microseconds.
struct Measurement {
  struct Route {
    std::string name;
    double us = 0;
  };

  std::string algorithm;
  double us = 0, error_ratio = 0;
  /// The time to move the cell's inputs and outputs at the rate of a plain copy.
  double memory_us = 0;
  /// Fastest first.
  std::vector<Route> rivals;
  /// What each rival that could not run said.
  std::vector<std::string> rival_failures;
};

/// Runs cells on one backend.
class Stopwatch {
 public:
  Stopwatch(HandleType backend, int repetitions);

  /// Throws if ladnn fails or its output is wrong.
  Measurement measure(const Cell& cell);
  bool is_usable() const { return platform_->is_usable(); }

 private:
  double median_us(const Trial& trial, double to_beat_us) const;
  double moving_us(size_t bytes) const;
  double host_overhead_us(const std::function<void()>& call) const;
  double rival_us(const Rival& rival, const Cell& cell, double to_beat_us) const;
  void race_rivals(const Cell& cell, Measurement& result) const;

  std::unique_ptr<Platform> platform_;
  int repetitions_;
  double us_per_byte_ = 0;
};

}  // namespace ladnn::bench
