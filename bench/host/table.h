// The speed-ups that the CPU backend holds itself to.
#pragma once

#include <vector>

#include "cell.h"

namespace ladnn::bench {

struct CpuSize {
  int64_t n, batch;
};

/// The squares that `--targets` runs; none for an operator that is not in the table.
std::vector<CpuSize> cpu_target_sizes(const Subject& subject);

/// The least speed-up over the fastest rival. The algorithm's name tells the instruction set.
double cpu_target_ratio(const Cell& cell, std::string_view algorithm);

}  // namespace ladnn::bench
