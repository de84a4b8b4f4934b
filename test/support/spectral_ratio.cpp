// Where no residual defines the answer, the error is divided by the problem's own sensitivity.
#include "support/spectral_ratio.h"

#include <algorithm>
#include <numbers>

#include "support/factor.h"
#include "support/gauge.h"
#include "support/sensitivity.h"

namespace ladnn::test {
namespace {

Matrix times_diagonal(Matrix a, const Matrix& values) {
  for (int64_t i = 0; i < a.rows(); ++i) {
    for (int64_t j = 0; j < a.cols(); ++j) a(i, j) *= values(0, j).real();
  }
  return a;
}

Matrix diagonal_times(const Matrix& values, const Matrix& a) {
  return times_diagonal(a.adjoint(), values).adjoint();
}

template <class F>
Matrix mapped(Matrix values, F f) {
  for (Scalar& z : values.values()) z = f(z.real());
  return values;
}

// The 2-norm of each column.
std::vector<Real> lengths(const Matrix& a) {
  std::vector<Real> result(a.cols());
  for (int64_t j = 0; j < a.cols(); ++j) {
    for (int64_t i = 0; i < a.rows(); ++i) result[j] += times(a(i, j), std::conj(a(i, j))).real();
    result[j] = std::sqrt(result[j]);
  }
  return result;
}

Scalar determinant(const Matrix& a) {
  const PackedLU factors = factor_lu(a);
  Scalar product = 1;
  for (int64_t i = 0; i < a.rows(); ++i) {
    product *= factors.pivots(0, i).real() == i + 1 ? factors.lu(i, i) : -factors.lu(i, i);
  }
  return product;
}

class SpectralGauge : public Gauge {
 public:
  explicit SpectralGauge(const Item& item) : Gauge(item) {
    if (operation_.is<SVD>()) svd();
    if (operation_.is<Eigh>()) eigh();
    if (operation_.is<GeneralizedEigh>()) generalized_eigh();
    if (operation_.is<HermitianFunction>()) function();
    if (operation_.is<Polar>()) polar();
    if (operation_.is<LeastSquares, PseudoInverse>()) inversion();
  }

 private:
  Matrix chosen(const Matrix& all) const {
    const std::optional<IndexRange> subset = operation_.subset();
    if (!subset) return all;
    Matrix part(1, subset->last + 1 - subset->first);
    for (int64_t j = 0; j < part.cols(); ++j) part(0, j) = all(0, subset->first + j);
    return part;
  }

  void svd() {
    const Matrix &a = in_[0], &u = out_[0], &s = out_[1], &vt = out_[2];
    const bool vectors = operation_.param<SVD>().compute_uv;
    if (!vectors || operation_.subset()) values(a, s, chosen(singular_values(a)));
    if (!vectors) return;
    if (operation_.subset()) {
      const Matrix v = vt.adjoint();
      const Real bound = unit() * larger_norm(a);
      record("residual", (a * v - times_diagonal(u, s)).norm(), bound);
      record("residual of the adjoint", (a.adjoint() * u - times_diagonal(v, s)).norm(), bound);
    } else {
      const int64_t k = a.min_side();
      residual(a, times_diagonal(u.leading(a.rows(), k), s) * vt.leading(k, a.cols()));
    }
    orthogonality("orthogonality of u", u);
    orthogonality("orthogonality of vt", vt.adjoint());
  }

  void eigh() {
    const Matrix a = item_.matrix(), &w = out_[0], &v = out_[1];
    const bool vectors = operation_.param<Eigh>().compute_v;
    if (!vectors || operation_.subset()) values(a, w, chosen(eigenvalues(a)));
    if (!vectors) return;
    if (operation_.subset()) {
      record("residual", (a * v - times_diagonal(v, w)).norm(), unit() * floored_norm(a));
    } else {
      residual(a, times_diagonal(v, w) * v.adjoint());
    }
    orthogonality("orthogonality of v", v);
  }

  // The bounds of the reduction by b's Cholesky factor.
  void generalized_eigh() {
    const Pencil pencil(item_);
    if (!pencil.is_definite) return;
    const Matrix &a = pencil.a, &b = pencil.b, &w = out_[0], all = eigenvalues(a, b);
    const Real condition = b.norm() * pencil.inverse_norm;
    const Real top = item_.floored(a.norm() * pencil.inverse_norm);
    record("values", (w - chosen(all)).max_abs(), unit() * (top + condition * all.max_abs()));
    if (!operation_.param<GeneralizedEigh>().compute_v) return;
    const Matrix v = diagonal_times(pencil.scales, out_[1]), bv = b * v;
    record("residual", (a * v - times_diagonal(bv, w)).norm(),
           unit() * top * b.norm() * std::sqrt(pencil.inverse_norm));
    record("orthogonality of v", (v.adjoint() * bv - Matrix::identity(v.cols(), v.cols())).norm(),
           unit() * condition);
  }

  void function() {
    const auto& param = operation_.param<HermitianFunction>();
    const Matrix& dst = out_[0];
    if (param.function == HermitianFunction::Function::Sqrt && !param.floor) {
      residual(item_.matrix(), dst * dst);
    }
    const FunctionModel model(item_);
    const Real swing = model.swing();
    if (std::isinf(swing)) return;
    const Matrix& v = model.system.vectors;
    const Matrix images = mapped(model.system.values, [&](Real w) { return model.image(w); });
    const Matrix wanted = times_diagonal(v, images) * v.adjoint();
    record("distance from f(src)", (dst - wanted).norm(),
           swing / kLargestErrorRatio + unit() * std::max(wanted.norm(), item_.limits.tiny));
  }

  // u is the nearest of its kind if what it leaves of src is Hermitian and semidefinite.
  void polar() {
    const auto& param = operation_.param<Polar>();
    const Matrix &a = in_[0], &u = out_[0];
    const bool wide = a.rows() < a.cols(), left = param.compute_h ? param.left : wide;
    const Real bound = unit() * larger_norm(a);
    orthogonality("orthogonality of u", wide ? u.adjoint() : u);
    const Matrix rest = left ? a * u.adjoint() : u.adjoint() * a;
    const Matrix& h = param.compute_h ? out_[1] : rest;
    record("residual", (a - (left ? h * u : u * h)).norm(), bound);
    record("distance of h from what u leaves", (h - rest).norm(), bound);

    const Matrix hermitian = Real{0.5} * (rest + rest.adjoint());
    Real shift = 0;
    for (int64_t i = 0; param.nearest_rotation && i < a.rows(); ++i) {
      shift += rest(i, i).imag() / item_.size();
    }
    const Matrix imaginary = Scalar(0, shift) * Matrix::identity(h.rows(), h.rows());
    record("symmetry of what u leaves", (rest - hermitian - imaginary).norm(), bound);
    const Matrix w = eigenvalues(hermitian);
    if (!param.nearest_rotation) {
      return record("definiteness of what u leaves", std::max<Real>(-w(0, 0).real(), 0), bound);
    }
    record("determinant of u", modulus(determinant(u) - Real{1}), unit());
    require("optimality", is_nearest_rotation(w, std::fabs(shift), kLargestErrorRatio * bound));
  }

  // Of the rotations at which the distance is stationary, the nearest real one flips at most the
  // smallest singular pair, and the nearest complex one turns the pairs by at most pi in all.
  bool is_nearest_rotation(const Matrix& w, Real shift, Real slack) const {
    if (!is_complex(item_.dtype)) return w.cols() < 2 || (w(0, 0) + w(0, 1)).real() >= -slack;
    const auto turn = [&](Real imaginary) {
      Real sum = 0;
      for (const Scalar& value : w.values()) sum += std::atan2(imaginary, value.real() + slack);
      return sum;
    };
    return std::min(turn(std::max(shift - slack, slack / (8 * item_.size()))),
                    turn(shift + slack)) <= std::numbers::pi_v<Real>;
  }

  // The rank must be one that rounding allows, and the result that of the SVD cut at that rank.
  void inversion() {
    const Matrix& a = in_[0];
    const bool solves = operation_.is<LeastSquares>(), has_x = out_[0].min_side() > 0;
    const ThinSvd svd = has_x ? thin_svd(a) : ThinSvd{.s = singular_values(a)};
    if (solves) {
      const auto capped = [&](Real value) { return std::min(value, item_.limits.huge); };
      values(a, mapped(out_[2], capped), mapped(svd.s, capped));
    }
    const RankRange ranks(item_, svd.s);
    const auto rank = static_cast<int64_t>(out_[1](0, 0).real());
    if (rank < ranks.least || rank > ranks.most) return require("rank", false);
    if (rank == 0) return require("a zero result at rank 0", out_[0].max_abs() == 0);
    if (has_x) truncated_solution(svd, rank, ranks.cutoff);
  }

  // Wedin's bounds, with the gap at the cut. Each right-hand side is held to its own size; the
  // columns of an inverse are held to the largest.
  void truncated_solution(const ThinSvd& svd, int64_t rank, Real cutoff) {
    const bool solves = operation_.is<LeastSquares>();
    // Products keep only the range of a double, so each right-hand side is brought near 1.
    Matrix scales(1, out_[0].cols(), 1);
    for (int64_t j = 0; solves && j < scales.cols(); ++j) {
      if (const Real size = in_[1].column(j).max_abs(); size > 0) scales(0, j) = 1 / size;
    }
    const Matrix x = times_diagonal(out_[0], scales), u = svd.u.leading(svd.u.rows(), rank);
    const Matrix b = solves ? times_diagonal(in_[1], scales) : Matrix();
    const Matrix along = solves ? u.adjoint() * b : u.adjoint();
    const Matrix wanted = svd.vt.leading(rank, svd.vt.cols()).adjoint() *
                          diagonal_times(mapped(svd.s, [](Real s) { return 1 / s; }), along);
    const auto got = lengths(x), errors = lengths(x - wanted);
    const auto residuals = lengths(diagonal_times(svd.s, svd.vt * (x - wanted)));
    auto sizes = lengths(wanted);
    if (!solves) std::ranges::fill(sizes, *std::ranges::max_element(sizes));
    const auto sides = solves ? lengths(b) : std::vector<Real>(x.cols(), 1);
    const auto misfits =
        solves ? lengths(b - u * along) : std::vector<Real>(x.cols(), rank < u.rows() ? 1 : 0);

    const Real last = svd.s(0, rank - 1).real();
    const Real gap = last - (rank < svd.s.cols() ? svd.s(0, rank).real() : 0);
    const Real noise = unit() * item_.floored(svd.s(0, 0).real());
    for (int64_t j = 0; j < x.cols(); ++j) {
      require("the size that the cut-off allows", got[j] * cutoff <= 2 * sides[j]);
      if (gap <= kLargestErrorRatio * noise) continue;
      const Real size = sizes[j] + item_.limits.tiny * scales(0, j).real();
      const Real bound = noise / gap * (size * last + misfits[j]) + unit() * sides[j];
      record("distance from the shortest solution", errors[j], bound / last);
      record("residual", residuals[j], bound);
    }
  }
};

}  // namespace

bool is_spectral(const Operation& operation) {
  return operation
      .is<SVD, Eigh, GeneralizedEigh, HermitianFunction, Polar, LeastSquares, PseudoInverse>();
}

ErrorRatio spectral_ratio(const Item& item) { return SpectralGauge(item).worst(); }

}  // namespace ladnn::test
