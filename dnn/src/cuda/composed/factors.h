#pragma once

#include "cuda/composed/route.h"
#include "cuda/staging/copy.h"
#include "ladnn/oprs/lu.h"

namespace ladnn::cuda::composed {

/// The LU of square matrices, kept in the workspace.
template <class T>
struct Factors {
  Factors(const Problem& problem, WorkspaceBundle& bundle, const Route& route,
          const Matrices<const T>& src)
      : lu(staging::take_row_major<T>(bundle, src.rows, src.rows, src.batch)),
        pivots(staging::take_row_major<int32_t>(bundle, 1, src.rows, src.batch)),
        info(staging::take_row_major<int32_t>(bundle, 1, 1, src.batch)),
        factor(problem, bundle, route.attributes, {src, lu, pivots, info}, {}, route.first) {}

  Matrices<T> lu;
  Matrices<int32_t> pivots, info;
  Nested<LU> factor;
};

}  // namespace ladnn::cuda::composed
