#pragma once

#include "ladnn/operator.h"

namespace ladnn {

struct QRParam {
  /// With k = min(m,n): q (m,k) and r (k,n); q (m,m) and r (m,n); or r (k,n) alone.
  enum class Mode { Reduced, Complete, R };
  Mode mode = Mode::Reduced;
};

/// src (m,n) -> q, r, info, with LAPACK's signs.
class LADNN_API QR final : public Operator<QR, QRParam, 1, 3> {
 public:
  using Mode = QRParam::Mode;
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "QR";
  static Signature signature(const Param& param);
  static void check_param(const Param& param, DType dtype);
};

}  // namespace ladnn
