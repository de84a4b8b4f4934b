#pragma once

#include <span>
#include <vector>

#include "cell.h"

namespace ladnn::bench {

extern const char* const kUsage;

struct Options {
  std::vector<Cell> cells;
  std::string csv_path;
  int repetitions = 7;
  int timeout_seconds = 120;
};

/// Throws `Error` for an argument that it does not understand.
Options parse_options(std::span<const std::string_view> arguments);

}  // namespace ladnn::bench
