// The table on the standard output, and the CSV file.
#pragma once

#include <fstream>

#include "targets.h"

namespace ladnn::bench {

/// What the summary needs of a cell.
struct Outcome {
  bool ran = false;
  Verdict verdict = Verdict::Unjudged;
  double us = 0, ratio = 0;
};

/// Every line is flushed as it is written, so nothing is lost with a process that dies.
class Report {
 public:
  /// An empty path means no file.
  Report(std::span<const Cell> cells, const std::string& csv_path);

  Outcome add(const Cell& cell, const Measurement& measured, const Judgement& judgement);
  Outcome add_failure(const Cell& cell, const std::string& reason);
  /// Prints the ratios of each operator and type on one line, or a sweep's mean and worst, and the
  /// counts of each verdict. Returns the exit status.
  int summarise(std::span<const Outcome> outcomes) const;

 private:
  void write_csv(const Cell& cell, const Measurement& measured, const Judgement& judgement,
                 const std::string& note);

  std::span<const Cell> cells_;
  int label_width_ = 0;
  std::ofstream csv_;
};

}  // namespace ladnn::bench
