// The batch sizes at which each algorithm past 32 x 32 is the default. Where several are, the first
// in the operator's list wins; where none is, the vendor's plain routine does.
#pragma once

#include "cuda/crossovers.h"

namespace ladnn::cuda::crossovers {

BatchRange chained_cholesky(const Problem& problem);
BatchRange tiled_cholesky(const Problem& problem);
BatchRange split_lu(const Problem& problem);
BatchRange tiled_lu(const Problem& problem);
BatchRange chained_columns(const Problem& problem, int64_t columns);
BatchRange chained_slabs(const Problem& problem, int64_t columns);
BatchRange tiled_substitution(const Problem& problem, int64_t columns);
BatchRange tiled_householder(const Problem& problem);
BatchRange tiled_reflection(const Problem& problem);
BatchRange reflection_by_products(const Problem& problem, int64_t columns);

/// How often the tiled Cholesky updates all its diagonal tiles: a power of two, from 32 up.
inline constexpr int kColumnsBetweenUpdates = 64;

/// How many reflectors a product applies at once.
int reflectors_in_group(const Problem& problem);

}  // namespace ladnn::cuda::crossovers
