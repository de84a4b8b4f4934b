#include "support/double_precision.h"

#include <utility>

#include "naive/lapack_api.h"

namespace ladnn::test {
namespace {

using Complex = std::complex<double>;

Real power_of_two_near(const Matrix& a) {
  const Real largest = a.max_abs();
  return largest > 0 && std::isfinite(largest) ? std::ldexp(Real{1}, std::ilogb(largest)) : 1;
}

// A column-major copy of a / scale.
template <class T>
struct Copy {
  Copy(int64_t rows, int64_t cols, Real scale)
      : rows(static_cast<int>(rows)),
        cols(static_cast<int>(cols)),
        scale(scale),
        values(rows * cols + rows + cols) {}  // OpenBLAS reads up to a column past the end

  Copy(const Matrix& a, Real scale) : Copy(a.rows(), a.cols(), scale) {
    const Real inverse = 1 / scale;
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < cols; ++j) {
        if constexpr (std::is_same_v<T, double>) {
          values[i + j * rows] = static_cast<double>(a(i, j).real() * inverse);
        } else {
          values[i + j * rows] = Complex(a(i, j) * inverse);
        }
      }
    }
  }
  explicit Copy(const Matrix& a) : Copy(a, power_of_two_near(a)) {}

  Matrix restore() const {
    Matrix result(rows, cols);
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < cols; ++j) result(i, j) = Scalar(values[i + j * rows]) * scale;
    }
    return result;
  }
  T* data() { return values.data(); }
  int stride() const { return std::max(rows, 1); }

  int rows, cols;
  Real scale;
  std::vector<T> values;
};

void check(int info) {
  if (info != 0) throw std::runtime_error("LAPACK failed with info " + std::to_string(info));
}

template <class T, class Gemm, class Factor>
Matrix multiply(const Matrix& left, const Matrix& right, Gemm gemm, Factor one, Factor zero) {
  Copy<T> a(left), b(right), c(left.rows(), right.cols(), a.scale * b.scale);
  gemm(CblasColMajor, CblasNoTrans, CblasNoTrans, c.rows, c.cols, a.cols, one, a.data(), a.stride(),
       b.data(), b.stride(), zero, c.data(), c.stride());
  return c.restore();
}

template <class T, class Ormqr>
Matrix reflect(const Matrix& reflectors, const Matrix& tau, const Matrix& target, Ormqr ormqr,
               char op) {
  Copy<T> v(reflectors, 1), t(tau, 1), c(target);
  check(ormqr(LAPACK_COL_MAJOR, 'L', op, c.rows, c.cols, t.cols, v.data(), v.stride(), t.data(),
              c.data(), c.stride()));
  return c.restore();
}

template <class T, class Getrf>
Matrix eliminate(Matrix& matrix, Getrf getrf) {
  Copy<T> a(matrix, 1);
  std::vector<int> rows(matrix.min_side());
  check(std::min(0, getrf(LAPACK_COL_MAJOR, a.rows, a.cols, a.data(), a.stride(), rows.data())));
  matrix = a.restore();
  Matrix pivots(1, matrix.min_side());
  std::ranges::copy(rows, pivots.values().begin());
  return pivots;
}

template <class T, class Gesvd>
Matrix singular_values_by(const Matrix& matrix, Gesvd gesvd) {
  Copy<T> a(matrix);
  Copy<double> s(1, matrix.min_side(), a.scale), unconverged = s;
  check(gesvd(LAPACK_COL_MAJOR, 'N', 'N', a.rows, a.cols, a.data(), a.stride(), s.data(), nullptr,
              1, nullptr, 1, unconverged.data()));
  return s.restore();
}

template <class T, class Syevd>
Eigensystem eigensystem_by(const Matrix& matrix, Syevd syevd, char job) {
  Copy<T> a(matrix);
  Copy<double> w(1, matrix.rows(), std::exchange(a.scale, 1));
  check(syevd(LAPACK_COL_MAJOR, job, 'L', a.rows, a.data(), a.stride(), w.data()));
  return {w.restore(), job == 'V' ? a.restore() : Matrix()};
}

Eigensystem eigensystem_for(const Matrix& a, char job) {
  return a.is_real() ? eigensystem_by<double>(a, LADNN_LAPACK(LAPACKE_dsyevd), job)
                     : eigensystem_by<Complex>(a, LADNN_LAPACK(LAPACKE_zheevd), job);
}

template <class T, class Gesdd, class Gesvd>
ThinSvd thin_svd_by(const Matrix& matrix, Gesdd gesdd, Gesvd gesvd) {
  Copy<T> a(matrix), u(a.rows, matrix.min_side(), 1), vt(matrix.min_side(), a.cols, 1);
  Copy<double> s(1, matrix.min_side(), a.scale);
  if (gesdd(LAPACK_COL_MAJOR, 'S', a.rows, a.cols, a.data(), a.stride(), s.data(), u.data(),
            u.stride(), vt.data(), vt.stride()) != 0) {
    // Some builds' gesdd fails on hard bidiagonal matrices, where the slower gesvd converges.
    Copy<T> again(matrix);
    std::vector<double> unconverged(matrix.min_side());
    check(gesvd(LAPACK_COL_MAJOR, 'S', 'S', a.rows, a.cols, again.data(), a.stride(), s.data(),
                u.data(), u.stride(), vt.data(), vt.stride(), unconverged.data()));
  }
  return {u.restore(), s.restore(), vt.restore()};
}

}  // namespace

Matrix product_in_double(const Matrix& a, const Matrix& b) {
  if (a.is_real() && b.is_real()) return multiply<double>(a, b, LADNN_LAPACK(cblas_dgemm), 1., 0.);
  const Complex one = 1, zero = 0;
  return multiply<Complex>(a, b, LADNN_LAPACK(cblas_zgemm), &one, &zero);
}

Matrix apply_reflectors_in_double(const Matrix& reflectors, const Matrix& tau, Op op,
                                  const Matrix& c) {
  if (reflectors.is_real() && tau.is_real() && c.is_real()) {
    return reflect<double>(reflectors, tau, c, LADNN_LAPACK(LAPACKE_dormqr),
                           op == Op::None ? 'N' : 'T');
  }
  return reflect<Complex>(reflectors, tau, c, LADNN_LAPACK(LAPACKE_zunmqr),
                          op == Op::None ? 'N' : 'C');
}

Matrix factor_lu_in_double(Matrix& a) {
  return a.is_real() ? eliminate<double>(a, LADNN_LAPACK(LAPACKE_dgetrf))
                     : eliminate<Complex>(a, LADNN_LAPACK(LAPACKE_zgetrf));
}

Matrix singular_values(const Matrix& a) {
  return a.is_real() ? singular_values_by<double>(a, LADNN_LAPACK(LAPACKE_dgesvd))
                     : singular_values_by<Complex>(a, LADNN_LAPACK(LAPACKE_zgesvd));
}

Matrix eigenvalues(const Matrix& a) { return eigensystem_for(a, 'N').values; }

Matrix eigenvalues(const Matrix& a, const Matrix& b) {
  Copy<Complex> left(a), right(b);
  Copy<double> w(1, a.rows(), left.scale / right.scale);
  check(LADNN_LAPACK(LAPACKE_zhegv)(LAPACK_COL_MAJOR, 1, 'N', 'L', left.rows, left.data(),
                                    left.stride(), right.data(), right.stride(), w.data()));
  return w.restore();
}

Eigensystem eigensystem(const Matrix& a) { return eigensystem_for(a, 'V'); }

ThinSvd thin_svd(const Matrix& a) {
  return a.is_real()
             ? thin_svd_by<double>(a, LADNN_LAPACK(LAPACKE_dgesdd), LADNN_LAPACK(LAPACKE_dgesvd))
             : thin_svd_by<Complex>(a, LADNN_LAPACK(LAPACKE_zgesdd), LADNN_LAPACK(LAPACKE_zgesvd));
}

}  // namespace ladnn::test
