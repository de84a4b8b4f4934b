// Gaussian elimination with partial pivoting, and the operators that are little more than it.
#pragma once

#include "lanes/arrays.h"

namespace ladnn::lanes {

/// Swaps row k with the row that a 1-based pivot names, searching from row `first`.
template <class T, int N, int C>
LADNN_PORTABLE void swap_rows(T (&a)[N][C], int k, Real<T> pivot, int first) {
  LADNN_UNROLL
  for (int i = 0; i < N; ++i) {
    if (i >= first && i != k) swap_if(pivot == constant<Real<T>>(i + 1), a[k], a[i]);
  }
}

/// Factors in place, as getrf does. Zero rows and columns of padding change nothing.
template <class T, int N>
LADNN_PORTABLE void eliminate(T (&a)[N][N], Real<T> (&pivots)[N]) {
  using V = Real<T>;
  LADNN_UNROLL
  for (int k = 0; k < N; ++k) {
    V best = abs1(a[k][k]);
    pivots[k] = constant<V>(k + 1);
    LADNN_UNROLL
    for (int i = k + 1; i < N; ++i) {
      const auto larger = abs1(a[i][k]) > best;
      best = select(larger, abs1(a[i][k]), best);
      pivots[k] = select(larger, constant<V>(i + 1), pivots[k]);
    }
    swap_rows(a, k, pivots[k], k);
    const Divisor<T> pivot(a[k][k]);
    LADNN_UNROLL
    for (int i = k + 1; i < N; ++i) {
      a[i][k] = pivot.divide(a[i][k]);
      LADNN_UNROLL
      for (int j = k + 1; j < N; ++j) a[i][j] = mul_add(-a[i][k], a[k][j], a[i][j]);
    }
  }
}

template <int N, class Lane, class S>
LADNN_PORTABLE auto run(Lane& lane, const LUTask<S>& task) {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;
  T a[N][N];
  V pivots[N];
  lane.load(task.src, a);
  Status<V> status;
  status.report(has_non_finite(a), kInfoNonFinite);
  eliminate(a, pivots);
  status.report(has_non_finite(a), kInfoOverflow);
  store_result(lane, task.lu, a, status);
  LADNN_UNROLL
  for (int k = 0; k < N; ++k) pivots[k] = select(status.failed(), constant<V>(k + 1), pivots[k]);
  lane.store(task.pivots, pivots);
  status.report_zero_diagonal(a, task.pivots.cols);
  return status;
}

template <class Lane, class S, class R, class T>
LADNN_PORTABLE void store_determinant(Lane& lane, const DetTask<S, R>& task, WideProduct<T> det,
                                      Status<Real<T>> status) {
  T value;
  if (task.logabsdet.cols) {
    Real<T> logarithm = det.log_modulus();
    store_result(lane, task.logabsdet, logarithm, status);
    value = det.sign();
  } else {
    value = det.value();
  }
  store_result(lane, task.value, value, status);
}

template <int N, class Lane, class S, class R>
LADNN_PORTABLE auto run(Lane& lane, const DetTask<S, R>& task) {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;
  T a[N][N];
  V pivots[N], exponents[N];
  lane.load(task.src, a);
  Status<V> status;
  status.report(has_non_finite(a), kInfoNonFinite);
  LADNN_UNROLL
  for (int i = 0; i < N; ++i) exponents[i] = -scale_exponent(normalise(a[i]));
  eliminate(a, pivots);
  WideProduct<T> det{constant<T>(1), V(0)};
  LADNN_UNROLL
  for (int k = 0; k < N; ++k) {
    const T factor = select(pivots[k] == constant<V>(k + 1), a[k][k], -a[k][k]);
    if (k < task.src.rows) det = det * WideProduct<T>::of(factor, exponents[k]);
  }
  store_determinant(lane, task, det, status);
  return status;
}

}  // namespace ladnn::lanes
