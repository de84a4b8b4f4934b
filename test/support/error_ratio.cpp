#include "support/error_ratio.h"

#include <algorithm>

#include "support/determinant_ratio.h"
#include "support/factor.h"
#include "support/gauge.h"
#include "support/spectral_ratio.h"

namespace ladnn::test {
namespace {

class Measurer : public Gauge {
 public:
  explicit Measurer(const Item& item) : Gauge(item) {
    if (operation_.is<Det, SlogDet>()) {
      record("determinant", determinant_ratio(item_), 1);
    } else if (operation_.is<MatrixAdd>()) {
      sum();
    } else {
      measure_finite();
    }
  }

 private:
  void measure_finite() {
    if (operation_.is<Cholesky>()) cholesky();
    if (operation_.is<LU>()) lu();
    if (operation_.is<MatrixInverse>()) inverse();
    if (operation_.is<Solve, LUSolve, CholeskySolve, TriangularSolve>()) solve();
    if (operation_.is<QR>()) qr();
    if (operation_.is<Householder>()) householder();
    if (operation_.is<HouseholderProduct, HouseholderApply>()) reflection();
  }

  void cholesky() {
    const Matrix l = operation_.param<Cholesky>().upper ? out_[0].adjoint() : out_[0];
    residual(item_.matrix(), l * l.adjoint());
  }

  void lu() {
    const PackedLU factors{out_[0], out_[1]};
    for (int64_t k = 0; k < factors.pivots.cols(); ++k) {
      const auto pivot = static_cast<int64_t>(factors.pivots(0, k).real());
      if (pivot <= k || pivot > in_[0].rows()) return require("range of the pivots", false);
    }
    residual(in_[0], factors.product(), factors.growth(in_[0]));
  }

  // The growth takes a factorisation to find, so it is only granted to a residual that needs it.
  void solve_residual(const Matrix& a, const Matrix& x, Real error) {
    Real bound = unit() * floored_norm(a) * std::max(x.norm(), item_.limits.tiny);
    if (error > kLargestErrorRatio * bound) {
      if (operation_.is<Solve, MatrixInverse>()) bound *= factor_lu(a).growth(a);
      if (operation_.is<LUSolve>()) bound *= PackedLU{in_[0], in_[1]}.growth(a);
    }
    record("residual", error, bound);
  }

  void inverse() {
    const Matrix &a = in_[0], &x = out_[0], identity = Matrix::identity(a.rows(), a.rows());
    solve_residual(a, x, std::min((identity - a * x).norm(), (identity - x * a).norm()));
  }

  void solve() {
    Matrix a = item_.matrix(), b = in_.back(), x = out_[0];
    if (operation_.is<LUSolve>()) a = a.apply(operation_.param<LUSolve>().op);
    if (operation_.is<TriangularSolve>()) {
      const auto& param = operation_.param<TriangularSolve>();
      a = a.apply(param.op);
      if (!param.left) a = a.adjoint(), b = b.adjoint(), x = x.adjoint();
    }
    solve_residual(a, x, (b - a * x).norm());
  }

  void qr() {
    const Matrix &a = in_[0], &q = out_[0], &r = out_[1];
    if (operation_.param<QR>().mode == QR::Mode::R) {
      const Real norm = larger_norm(a);
      return record("R^H R", (a.adjoint() * a - r.adjoint() * r).norm(), unit() * norm * norm);
    }
    residual(a, q * r);
    orthogonality("orthogonality of q", q);
  }

  void householder() {
    const Matrix& a = in_[0];
    const Matrix q =
        PackedQR{out_[0], out_[1]}.apply(Op::None, Matrix::identity(a.rows(), a.min_side()));
    residual(a, q * out_[0].leading(a.min_side(), a.cols()).triangle(true));
    orthogonality("orthogonality of q", q);
  }

  void reflection() {
    const PackedQR q{in_[0], in_[1]};
    const Matrix& got = out_[0];
    if (operation_.is<HouseholderProduct>()) {
      return residual(q.apply(Op::None, Matrix::identity(got.rows(), got.cols())), got);
    }
    const auto& param = operation_.param<HouseholderApply>();
    if (param.left) return residual(q.apply(param.op, in_[2]), got);
    // c * op(Q) is the adjoint, or the transpose, of a product from the left.
    const Op flip = param.op == Op::Transpose ? Op::Transpose : Op::Adjoint;
    const Op op = param.op == Op::None ? Op::Adjoint : Op::None;
    residual(q.apply(op, in_[2].apply(flip)), got.apply(flip));
  }

  // Entry by entry: NaN and Inf stay where they are.
  void sum() {
    const auto& param = operation_.param<MatrixAdd>();
    const Matrix& got = out_[0];
    const Matrix a = Scalar(param.alpha) * in_[0].apply(param.op_a);
    const Matrix b = param.beta == 0.0 ? Matrix(got.rows(), got.cols())
                                       : Scalar(param.beta) * in_[1].apply(param.op_b);
    for (size_t i = 0; i < got.values().size(); ++i) {
      const Scalar x = a.values()[i], y = b.values()[i], z = got.values()[i];
      if (is_finite(x + y)) {
        record("sum", modulus(x + y - z),
               item_.limits.epsilon * (modulus(x) + modulus(y) + item_.limits.tiny));
      } else {
        require("propagation of NaN and Inf", !is_finite(z));
      }
    }
  }
};

bool has_finite_outputs(const Item& item) {
  for (size_t i = 0; i < item.out.size(); ++i) {
    const Real largest = item.out[i].max_abs();
    if (item.operation.signature().outputs[i].may_be_infinite ? std::isnan(largest)
                                                              : !std::isfinite(largest))
      return false;
  }
  return true;
}

}  // namespace

ErrorRatio error_ratio(const Item& item) {
  if (!item.operation.is<Det, SlogDet, MatrixAdd>() && !has_finite_outputs(item)) {
    return {Gauge::kWrong, "finiteness"};
  }
  return is_spectral(item.operation) ? spectral_ratio(item) : Measurer(item).worst();
}

ErrorRatio worst_error_ratio(const Operation& operation, std::span<const ConstTensorND> inputs,
                             std::span<const ConstTensorND> outputs, int64_t most) {
  const int64_t batch = batch_size(operation, outputs), count = std::min(batch, most);
  ErrorRatio worst;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t index = count > 1 ? i * (batch - 1) / (count - 1) : 0;
    const ErrorRatio own = error_ratio(Item(operation, inputs, outputs, index));
    if (own.ratio > worst.ratio) worst = {own.ratio, own.measure, index};
  }
  return worst;
}

}  // namespace ladnn::test
