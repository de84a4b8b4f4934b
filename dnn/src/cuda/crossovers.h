// The sizes at which the CUDA backend's own algorithms change method, as measured on an H100.
#pragma once

#include <cstdint>

namespace ladnn::cuda::crossovers {

/// With more right-hand sides than this, the teams of a small batch share each matrix.
inline constexpr int64_t kColumnsForOneTeam = 256;
inline constexpr int64_t kTeamsToFillDevice = 4096;

/// `MatrixAdd` transposes through shared memory when both sides are at least this long.
inline constexpr int64_t kSideForTiledAdd = 24;

}  // namespace ladnn::cuda::crossovers
