#include "support/error_ratio.h"

#include <algorithm>

#include "support/determinant_ratio.h"
#include "support/double_precision.h"
#include "support/factor.h"

namespace ladnn::test {
namespace {

constexpr double kWrong = std::numeric_limits<double>::infinity();

Matrix times_diagonal(Matrix a, const Matrix& values) {
  for (int64_t i = 0; i < a.rows(); ++i) {
    for (int64_t j = 0; j < a.cols(); ++j) a(i, j) *= values(0, j).real();
  }
  return a;
}

class Measurer {
 public:
  explicit Measurer(const Item& item)
      : item_(item), operation_(item.operation), in_(item.in), out_(item.out) {}

  ErrorRatio measure() {
    if (operation_.is<Det, SlogDet>()) {
      record("determinant", determinant_ratio(item_), 1);
    } else if (operation_.is<MatrixAdd>()) {
      sum();
    } else if (std::all_of(out_.begin(), out_.end(), std::mem_fn(&Matrix::is_finite))) {
      measure_finite();
    } else {
      return {kWrong, "finiteness"};
    }
    return worst_;
  }

 private:
  void measure_finite() {
    if (operation_.is<SVD>()) svd();
    if (operation_.is<Eigh>()) eigh();
    if (operation_.is<Cholesky>()) cholesky();
    if (operation_.is<LU>()) lu();
    if (operation_.is<MatrixInverse>()) inverse();
    if (operation_.is<Solve, LUSolve, CholeskySolve, TriangularSolve>()) solve();
    if (operation_.is<QR>()) qr();
    if (operation_.is<Householder>()) householder();
    if (operation_.is<HouseholderProduct, HouseholderApply>()) reflection();
  }

  void record(const char* measure, Real error, Real unit) {
    const auto ratio = error == 0 ? 0 : static_cast<double>(error / unit);
    if (!(ratio <= worst_.ratio)) worst_ = {std::isnan(ratio) ? kWrong : ratio, measure};
  }

  // Below the smallest normal number, rounding errors stop shrinking.
  Real floored_norm(const Matrix& a) const {
    const Real norm = a.norm();
    return norm == 0 ? 0 : std::max(norm, item_.limits.tiny);
  }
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

  void svd() {
    const Matrix &a = in_[0], &u = out_[0], &s = out_[1], &vt = out_[2];
    if (!operation_.param<SVD>().compute_uv) return values(a, s, singular_values(a));
    const int64_t k = a.min_side();
    residual(a, times_diagonal(u.leading(a.rows(), k), s) * vt.leading(k, a.cols()));
    orthogonality("orthogonality of u", u);
    orthogonality("orthogonality of vt", vt.adjoint());
  }

  void eigh() {
    const Matrix a = item_.matrix(), &w = out_[0], &v = out_[1];
    if (!operation_.param<Eigh>().compute_v) return values(a, w, eigenvalues(a));
    residual(a, times_diagonal(v, w) * v.adjoint());
    orthogonality("orthogonality of v", v);
  }

  void cholesky() {
    const Matrix l = operation_.param<Cholesky>().upper ? out_[0].adjoint() : out_[0];
    residual(item_.matrix(), l * l.adjoint());
  }

  void lu() {
    const PackedLU factors{out_[0], out_[1]};
    for (int64_t k = 0; k < factors.pivots.cols(); ++k) {
      const auto pivot = static_cast<int64_t>(factors.pivots(0, k).real());
      if (pivot <= k || pivot > in_[0].rows()) return record("range of the pivots", 1, 0);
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
      const Real norm = std::max(floored_norm(a), a.adjoint().norm());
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
      } else if (is_finite(z)) {
        record("propagation of NaN and Inf", 1, 0);
      }
    }
  }

  const Item& item_;
  const Operation& operation_;
  const std::vector<Matrix>&in_, &out_;
  ErrorRatio worst_;
};

}  // namespace

ErrorRatio error_ratio(const Item& item) { return Measurer(item).measure(); }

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
