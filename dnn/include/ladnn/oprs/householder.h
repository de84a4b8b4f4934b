#pragma once

#include "ladnn/operator.h"

namespace ladnn {

/// src (m,n) -> reflectors, tau, info: QR in the packed form of LAPACK's geqrf.
class LADNN_API Householder final : public Operator<Householder, NoParam, 1, 3> {
 public:
  using TypedOperator::TypedOperator;
  static constexpr std::string_view kName = "Householder";
  static Signature signature(const Param& param);
};

}  // namespace ladnn
