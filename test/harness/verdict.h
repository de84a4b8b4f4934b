// What is wrong with the result for one matrix. An empty text means that nothing is.
#pragma once

#include <sstream>

#include "support/error_ratio.h"

namespace ladnn::test {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

/// Whether the outputs hold numbers: `info` is 0, or reports the zero pivot of valid LU factors.
inline bool has_result(const Item& item) {
  return item.info == 0 || (item.info > 0 && item.operation.is<LU>());
}

/// Candidates for a pivot that are this close count as a tie.
inline constexpr Real kPivotTie = 1e-4L;
/// LAPACK compares complex candidates by `pivot_size`, and cuBLAS's getrfBatched by `modulus`.
using PivotSize = Real (*)(const Scalar&);
/// The size of the largest candidate that lost to a pivot, recovered from packed LU factors.
Real runner_up(const Matrix& lu, int64_t step, PivotSize size);

/// `info` must be what the inputs dictate, or one that rounding could give; failures must be NaN.
std::string check_info(const Item& item);
/// Ordering, signs, zero triangles and partial pivoting, for a finite result.
std::string check_form(const Item& item, PivotSize size);
/// Values, pivots and factors against the reference's, as far as the input determines them.
std::string check_against(const Item& item, const Item& reference, PivotSize size);

}  // namespace ladnn::test
