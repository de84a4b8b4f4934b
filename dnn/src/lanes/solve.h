// Forward and back substitution, after an elimination or from given factors.
#pragma once

#include "lanes/lu.h"

namespace ladnn::lanes {

template <bool Upper, class T, int N, int C>
LADNN_PORTABLE void substitute(const T (&a)[N][N], Triangle triangle, T (&x)[N][C]) {
  if (triangle == Triangle::Absent) return;
  LADNN_UNROLL
  for (int step = 0; step < N; ++step) {
    const int k = Upper ? N - 1 - step : step;
    if (triangle == Triangle::Stored) {
      const Divisor<T> diagonal(a[k][k]);
      for_each(x[k], [&](T& each) { each = diagonal.divide(each); });
    }
    LADNN_UNROLL
    for (int later = step + 1; later < N; ++later) {
      const int i = Upper ? N - 1 - later : later;
      LADNN_UNROLL
      for (int c = 0; c < C; ++c) x[i][c] = mul_add(-a[i][k], x[k][c], x[i][c]);
    }
  }
}

/// C bounds the number of right-hand sides.
template <int N, int C = N, class Lane, class S>
LADNN_PORTABLE auto run(Lane& lane, const SolveTask<S>& task) {
  using T = typename Lane::template Value<S>;
  T a[N][N], x[N][C];
  Real<T> pivots[N];
  lane.load(task.src, a);
  if (task.columns.identity) {
    set_identity(x);
  } else {
    lane.load(task.columns.in, x);
  }
  Status<Real<T>> status;
  status.report(has_non_finite(a), kInfoNonFinite);
  status.report(has_non_finite(x), kInfoNonFinite);
  eliminate(a, pivots);
  status.report_zero_diagonal(a, task.src.rows);
  status.report(has_non_finite(a), kInfoOverflow);
  LADNN_UNROLL
  for (int k = 0; k < N; ++k) swap_rows(x, k, pivots[k], k);
  substitute<false>(a, Triangle::Unit, x);
  substitute<true>(a, Triangle::Stored, x);
  status.report(has_non_finite(x), kInfoOverflow);
  store_result(lane, task.columns.out, x, status);
  return status;
}

/// Makes the first `count` row swaps, or undoes them.
template <bool Undo, class T, int N, int C>
LADNN_PORTABLE void apply_swaps(const Real<T> (&pivots)[N], int64_t count, T (&x)[N][C]) {
  LADNN_UNROLL
  for (int step = 0; step < N; ++step) {
    const int k = Undo ? N - 1 - step : step;
    if (k < count) swap_rows(x, k, pivots[k], 0);
  }
}

template <class T, int N>
LADNN_PORTABLE void mirror_lower(T (&a)[N][N]) {
  LADNN_UNROLL
  for (int i = 0; i < N; ++i) {
    LADNN_UNROLL
    for (int j = i; j < N; ++j) a[i][j] = conj(a[j][i]);
  }
}

template <int N, int C = N, class Lane, class S>
LADNN_PORTABLE auto run(Lane& lane, const SubstitutionTask<S>& task) {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;
  T a[N][N], x[N][C];
  V pivots[N];
  const int64_t swaps = task.pivots.cols;
  load_part(lane, task.src, task.part(), a);
  lane.load(task.columns.in, x);
  lane.load(task.pivots, pivots);
  Status<V> status;
  status.report(has_non_finite(a), kInfoNonFinite);
  status.report(has_non_finite(x), kInfoNonFinite);
  LADNN_UNROLL
  for (int k = 0; k < N; ++k) {
    if (k >= swaps) break;
    status.report(pivots[k] < V(1), kInfoBadPivot);
    status.report(pivots[k] > constant<V>(swaps), kInfoBadPivot);
  }
  if (task.has_diagonal()) status.report_zero_diagonal(a, task.src.rows);

  if (!task.swaps_last) apply_swaps<false>(pivots, swaps, x);
  substitute<false>(a, task.lower, x);
  if (task.mirrored) mirror_lower(a);
  substitute<true>(a, task.upper, x);
  if (task.swaps_last) apply_swaps<true>(pivots, swaps, x);
  status.report(has_non_finite(x), kInfoOverflow);
  store_result(lane, task.columns.out, x, status);
  return status;
}

}  // namespace ladnn::lanes
