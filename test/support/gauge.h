// Keeps the worst error ratio of one item, and takes the measures that several operators share.
#pragma once

#include "support/error_ratio.h"

namespace ladnn::test {

class Gauge {
 public:
  static constexpr double kWrong = std::numeric_limits<double>::infinity();

  explicit Gauge(const Item& item)
      : item_(item), operation_(item.operation), in_(item.in), out_(item.out) {}

  const ErrorRatio& worst() const { return worst_; }

 protected:
  void record(const char* measure, Real error, Real unit) {
    const auto ratio = error == 0 ? 0 : static_cast<double>(error / unit);
    if (!(ratio <= worst_.ratio)) worst_ = {std::isnan(ratio) ? kWrong : ratio, measure};
  }
  void require(const char* measure, bool holds) { record(measure, holds ? 0 : 1, 0); }

  Real floored_norm(const Matrix& a) const { return item_.floored(a.norm()); }
  /// For products with both a matrix and its adjoint.
  Real larger_norm(const Matrix& a) const { return std::max(floored_norm(a), a.adjoint().norm()); }
  Real unit() const { return item_.size() * item_.limits.epsilon; }

  void residual(const Matrix& a, const Matrix& product, Real growth = 1) {
    record("residual", (a - product).norm(), unit() * floored_norm(a) * growth);
  }
  void values(const Matrix& a, const Matrix& got, const Matrix& wanted) {
    record("values", (got - wanted).max_abs(), unit() * floored_norm(a));
  }
  void orthogonality(const char* measure, const Matrix& q) {
    record(measure, (q.adjoint() * q - Matrix::identity(q.cols(), q.cols())).norm(),
           static_cast<Real>(q.rows()) * item_.limits.epsilon);
  }

  const Item& item_;
  const Operation& operation_;
  const std::vector<Matrix>&in_, &out_;

 private:
  ErrorRatio worst_;
};

}  // namespace ladnn::test
