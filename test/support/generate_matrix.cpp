#include "support/factor.h"
#include "support/generator.h"
#include "support/random.h"

namespace ladnn::test {
namespace {

class MatrixMaker {
 public:
  MatrixMaker(Structure structure, int64_t rows, int64_t cols, DType dtype, uint64_t seed)
      : structure_(structure),
        rows_(rows),
        cols_(cols),
        dtype_(dtype),
        limits_(limits_of(dtype)),
        random_(seed) {}

  Matrix make(Kind kind) {
    const auto size = static_cast<Real>(std::max(rows_, cols_));
    switch (kind) {
      case Kind::Zero:
        return {rows_, cols_};
      case Kind::Identity:
        return Matrix::identity(rows_, cols_);
      case Kind::Diagonal:
        return diagonal([&](Real) { return random_.uniform(); });
      case Kind::EvenSpectrum:
        return rotated(diagonal([&](Real t) { return 1 - t * (1 - 1 / size); }));
      case Kind::GeometricSpectrum:
        return rotated(diagonal([&](Real t) { return std::pow(limits_.epsilon, t); }));
      case Kind::ClusteredSpectrum:
        return rotated(
            diagonal([&](Real t) { return (t < 0.7L ? 1 : 0.125L) + 4 * limits_.epsilon * t; }));
      case Kind::RankDeficient:
        return rotated(diagonal([](Real t) { return t < 0.5L ? 1 - t : 0; }));
      case Kind::GradedRows:
        return graded();
      case Kind::NearOverflow:
        return with_largest_entry(limits_.huge / (8 * size));
      case Kind::NearUnderflow:
        return with_largest_entry(limits_.tiny * 8);
      case Kind::Wilkinson:
        return wilkinson(std::max(rows_, cols_));
      case Kind::GluedWilkinson:
        return wilkinson(size > 41 ? 21 : 5);
      case Kind::ZeroColumn:
        return with_zero_column();
      case Kind::Indefinite:
        return indefinite();
      default:
        return gaussian();
    }
  }

 private:
  bool symmetric() const { return structure_ != Structure::General; }

  Matrix entries(int64_t rows, int64_t cols) {
    Matrix a(rows, cols);
    for (Scalar& z : a.values()) z = random_.gaussian(dtype_);
    return a;
  }

  Matrix gaussian() {
    Matrix a = entries(rows_, cols_);
    if (structure_ == Structure::PositiveDefinite) {
      a = 1 / static_cast<Real>(rows_) * (a * a.adjoint()) + Matrix::identity(rows_, rows_);
    }
    return symmetric() ? mirrored(a.triangle(false)) : a;
  }

  // Moduli from `size(t)` as t runs from 0 to 1, with whatever signs the structure allows.
  Matrix diagonal(const std::function<Real(Real)>& size) {
    Matrix a(rows_, cols_);
    const auto last = static_cast<Real>(std::max<int64_t>(a.min_side() - 1, 1));
    for (int64_t i = 0; i < a.min_side(); ++i) {
      const Scalar sign = random_.phase(symmetric() ? real_dtype(dtype_) : dtype_);
      a(i, i) = size(static_cast<Real>(i) / last);
      if (structure_ != Structure::PositiveDefinite) a(i, i) *= sign;
    }
    return a;
  }

  // A dense unitary matrix; a few dozen reflectors mix a large one well enough.
  PackedQR rotation(int64_t n) { return factor_qr(entries(n, std::min<int64_t>(n, 32))); }

  Matrix rotated(const Matrix& a) {
    const PackedQR left = rotation(rows_), right = symmetric() ? left : rotation(cols_);
    const Matrix b = left.apply(Op::None, right.apply(Op::None, a.adjoint()).adjoint());
    return symmetric() ? mirrored(b.triangle(false)) : b;
  }

  // Rows, and the columns too where symmetry needs it, shrink by epsilon from first to last.
  Matrix graded() {
    Matrix a = gaussian();
    const Real step = std::pow(limits_.epsilon, 1 / static_cast<Real>(rows_));
    Real scale = 1;
    for (int64_t i = 0; i < rows_; ++i) {
      for (int64_t j = 0; j < cols_; ++j) {
        a(i, j) *= scale;
        if (symmetric()) a(j, i) *= scale;
      }
      scale *= step;
    }
    return a;
  }

  Matrix with_largest_entry(Real largest) {
    const Matrix a = gaussian();
    return largest / a.max_abs() * a;
  }

  // Copies of W+ of order `block`, whose eigenvalues come in close pairs, joined by sqrt(epsilon).
  Matrix wilkinson(int64_t block) const {
    Matrix a(rows_, cols_);
    const Real shift = structure_ == Structure::PositiveDefinite ? 2 : 0;
    for (int64_t i = 0; i < a.min_side(); ++i) {
      a(i, i) = std::fabs(static_cast<Real>(block - 1 - 2 * (i % block))) / 2 + shift;
      const Real link = (i + 1) % block == 0 ? std::sqrt(limits_.epsilon) : 1;
      if (i + 1 < rows_) a(i + 1, i) = link;
      if (i + 1 < cols_) a(i, i + 1) = link;
    }
    return a;
  }

  Matrix with_zero_column() {
    Matrix a = gaussian();
    const int64_t col = random_.below(a.min_side());
    for (int64_t i = 0; i < rows_; ++i) {
      a(i, col) = 0;
      if (symmetric()) a(col, i) = 0;
    }
    return a;
  }

  Matrix indefinite() {
    Matrix a = gaussian();
    const int64_t i = random_.below(a.min_side());
    a(i, i) = -a(i, i);
    return a;
  }

  Structure structure_;
  int64_t rows_, cols_;
  DType dtype_;
  Limits limits_;
  Random random_;
};

}  // namespace

const char* to_string(Kind kind) {
  constexpr std::array<const char*, kMixedPeriod + 1> kNames{
      "Gaussian",          "Zero",          "Identity",
      "Diagonal",          "EvenSpectrum",  "GeometricSpectrum",
      "ClusteredSpectrum", "RankDeficient", "GradedRows",
      "NearOverflow",      "NearUnderflow", "Wilkinson",
      "GluedWilkinson",    "ZeroColumn",    "Indefinite",
      "NonFiniteFirst",    "NonFiniteLast", "Mixed"};
  return kNames.at(static_cast<size_t>(kind));
}

Kind kind_at(Kind kind, int64_t index) {
  return kind == Kind::Mixed ? static_cast<Kind>(index % kMixedPeriod) : kind;
}

Matrix generate_matrix(Kind kind, Structure structure, int64_t rows, int64_t cols, DType dtype,
                       uint64_t seed) {
  if (rows == 0 || cols == 0) return {rows, cols};
  return MatrixMaker(structure, rows, cols, dtype, seed).make(kind);
}

}  // namespace ladnn::test
