// Stands in for NVTX: the emulator has no profiler.
#pragma once

// NOLINTBEGIN(readability-identifier-naming): NVTX chose these names
inline int nvtxRangePushA(const char* /*name*/) { return 0; }
inline int nvtxRangePop() { return 0; }
// NOLINTEND(readability-identifier-naming)
