// The speeds that the project holds itself to, and the rules that apply them.
#pragma once

#include "measure.h"

namespace ladnn::bench {

/// A row of targets.csv. Times are in microseconds on an H100, or 0 where none is recorded.
struct Target {
  std::string subject;
  int64_t n = 0, batch = 0, rhs = 0;
  /// The speed-up to reach: in Float32 if the row has a time, and else in every type.
  double ratio = 0;
  std::string rival;
  double rival_us_f32 = 0, rival_us_f64 = 0;
};

std::vector<Target> targets_of(const Subject& subject);

/// gesvda is approximate, so it counts only in the Float32 cells whose target names it.
bool races_gesvda(const Cell& cell);

enum class Verdict { Pass, Short, Unjudged, Failed };

struct Judgement {
  Verdict verdict = Verdict::Unjudged;
  /// The time that passes and the rule that sets it; 0 and empty if no rule applies.
  double allowed_us = 0;
  std::string rule;
  /// The fastest rival, measured or recorded; its time is 0 if there is none.
  Measurement::Route rival;
};

/// `larger_cell_us` is the time of the cell's `larger_cell`, or 0.
Judgement judge(const Cell& cell, const Measurement& measured, double larger_cell_us = 0);

}  // namespace ladnn::bench
