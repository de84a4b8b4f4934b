// LU, Cholesky and triangular solves. OpenBLAS multiplies by each divisor's reciprocal, which is
// wrong where that leaves the normal range, so such matrices take the textbook loops with true
// division.
#pragma once

#include "naive/lapack.h"

namespace ladnn::naive {

template <class T>
T divide(T a, T b) {
  return narrow<T>(Wide(a) / Wide(b));
}

template <class T>
bool diagonal_has_safe_reciprocals(const Dense<T>& a) {
  constexpr Real<T> kSmallest = std::numeric_limits<Real<T>>::min();
  for (int i = 0; i < std::min(a.rows(), a.cols()); ++i) {
    const Real<T> size = larger_part(a(i, i));
    if (size != 0 && !(kSmallest <= size && size <= 1 / (2 * kSmallest))) return false;
  }
  return true;
}

/// 1-based, or 0 if there is none.
template <class T>
int32_t first_zero_on_diagonal(const Dense<T>& a) {
  for (int i = 0; i < std::min(a.rows(), a.cols()); ++i) {
    if (a(i, i) == T{}) return i + 1;
  }
  return 0;
}

template <class T>
void swap_rows(const Dense<T>& a, int first, int second) {
  for (int j = 0; j < a.cols(); ++j) std::swap(a(first, j), a(second, j));
}

/// b = a^-1 * b, for a triangle of `a` with no zero on its diagonal.
template <class T>
void solve_triangular(const Dense<T>& a, bool upper, bool unit, const Dense<T>& b) {
  if (unit || diagonal_has_safe_reciprocals(a)) return lapack::trsm_left(a, upper, unit, b);
  const int n = a.rows();
  for (int j = 0; j < b.cols(); ++j) {
    for (int step = 0; step < n; ++step) {
      const int k = upper ? n - 1 - step : step;
      b(k, j) = divide(b(k, j), a(k, k));
      for (int i = upper ? 0 : k + 1; i < (upper ? k : n); ++i) b(i, j) -= a(i, k) * b(k, j);
    }
  }
}

/// In the lower triangle. Returns the first leading minor that is not positive, or 0.
template <class T>
int32_t factor_cholesky(const Dense<T>& a) {
  const int info = lapack::potrf_lower(a);
  // Only a minor that is not positive lets a row overflow, but potrf takes the NaN for a pivot.
  for (int i = 0; i < (info == 0 ? a.rows() : info - 1); ++i) {
    if (!is_finite(a(i, i))) return i + 1;
  }
  return info;
}

/// The packed LU factors of one matrix.
template <class T>
struct Elimination {
  Elimination(WorkspaceBundle& bundle, int64_t rows, int64_t cols)
      : lu(bundle, rows, cols), pivots(bundle, 1, std::min(rows, cols)) {}

  /// `load()` fills `lu` and says whether it is finite. Returns that, or the first zero pivot; the
  /// factors may still have `overflowed`.
  template <class Load>
  int32_t factor(Load load) {
    if (!load()) return kInfoNonFinite;
    lapack::getrf(lu, pivots);
    overflowed = false;
    if (!diagonal_has_safe_reciprocals(lu) || !lu.is_finite()) {
      load();
      factor_by_division();
      overflowed = !lu.is_finite();
    }
    return first_zero_on_diagonal(lu);
  }

  void factor_by_division() const {
    const auto size = [](Wide z) { return std::abs(z.real()) + std::abs(z.imag()); };
    for (int k = 0; k < pivots.size(); ++k) {
      int best = k;
      for (int i = k + 1; i < lu.rows(); ++i) {
        if (size(lu(i, k)) > size(lu(best, k))) best = i;
      }
      pivots[k] = best + 1;
      swap_rows(lu, k, best);
      if (lu(k, k) == T{}) continue;
      for (int i = k + 1; i < lu.rows(); ++i) lu(i, k) = divide(lu(i, k), lu(k, k));
      for (int j = k + 1; j < lu.cols(); ++j) {
        for (int i = k + 1; i < lu.rows(); ++i) lu(i, j) -= lu(i, k) * lu(k, j);
      }
    }
  }

  /// getrs, in steps: OpenBLAS's own starts threads for the smallest system.
  void solve(const Dense<T>& b) const {
    for (int j = 0; j < b.cols(); ++j) {
      for (int k = 0; k < pivots.size(); ++k) std::swap(b(k, j), b(pivots[k] - 1, j));
    }
    solve_triangular(lu, /*upper=*/false, /*unit=*/true, b);
    solve_triangular(lu, /*upper=*/true, /*unit=*/false, b);
  }

  /// The same for the transposed system, where `lu` holds the transposed factors.
  void solve_transposed(const Dense<T>& b) const {
    solve_triangular(lu, /*upper=*/false, /*unit=*/false, b);
    solve_triangular(lu, /*upper=*/true, /*unit=*/true, b);
    for (int j = 0; j < b.cols(); ++j) {
      for (int k = pivots.size() - 1; k >= 0; --k) std::swap(b(k, j), b(pivots[k] - 1, j));
    }
  }

  Dense<T> lu;
  Dense<int> pivots;
  bool overflowed = false;
};

}  // namespace ladnn::naive
