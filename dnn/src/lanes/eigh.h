// The two-sided Jacobi eigensolver.
#pragma once

#include "lanes/jacobi.h"

namespace ladnn::lanes {

/// Zeroes a(q, p) in a Hermitian matrix held as its lower triangle.
template <class T, int N, class Mask>
LADNN_PORTABLE JacobiRotation<T> annihilate(T (&a)[N][N], int p, int q, Mask active) {
  const JacobiRotation<T> rotation(real(a[p][p]), real(a[q][q]), conj(a[q][p]), active);
  a[p][p] = T(real(a[p][p]) - rotation.transfer);
  a[q][q] = T(real(a[q][q]) + rotation.transfer);
  a[q][p] = select(active, zero<T>(), a[q][p]);
  LADNN_UNROLL
  for (int k = 0; k < N; ++k) {
    if (k == p || k == q) continue;
    T &in_p = k > p ? a[k][p] : a[p][k], &in_q = k > q ? a[k][q] : a[q][k];
    T x = conj_if(k < p, in_p), y = conj_if(k < q, in_q);
    rotation.apply(x, y);
    in_p = conj_if(k < p, x);
    in_q = conj_if(k < q, y);
  }
  return rotation;
}

/// Takes the lower triangle of `a`, scaled to about 1, to its eigenvalues, in no order.
/// `vectors[j]` goes with `values[j]`.
template <class T, int N>
LADNN_PORTABLE void diagonalise(T (&a)[N][N], Real<T> (&values)[N], T (&vectors)[N][N],
                                bool want_vectors, JacobiLimits limits, Status<Real<T>>& status) {
  using V = Real<T>;
  const V tolerance = max(constant<V>(limits.tolerance), V(kEpsilon<V> / 4));
  set_identity(vectors);
  sweep_pairs<N>(limits.max_sweeps, status, [&](int p, int q) {
    const auto active = abs_max(a[q][p]) > tolerance;
    if (any(active)) {
      const JacobiRotation<T> rotation = annihilate(a, p, q, active);
      if (want_vectors) rotation.apply(vectors[p], vectors[q]);
    }
    return active;
  });
  LADNN_UNROLL
  for (int i = 0; i < N; ++i) values[i] = real(a[i][i]);
}

template <int N, class Lane, class S, class R>
LADNN_PORTABLE auto run(Lane& lane, const EighTask<S, R>& task) {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;
  T a[N][N], vectors[N][N];
  V values[N];
  load_hermitian(lane, task.src, a);
  Status<V> status;
  status.report(has_non_finite(a), kInfoNonFinite);
  const V unscale = inverse_scale(normalise(a));
  const bool want_vectors = task.vectors.cols > 0;
  diagonalise(a, values, vectors, want_vectors, task.limits, status);

  sort_columns(values, task.src.rows, vectors);
  drop_first(task.first, values);
  drop_first(task.first, vectors);
  unscale_values(values, task.values.cols, unscale, status);
  store_result(lane, task.values, values, status);
  if (want_vectors) {
    LADNN_UNROLL
    for (int j = 0; j < N; ++j) fix_phase(vectors[j]);
    clear_negative_zeros(vectors);
    store_result(lane, task.vectors.transposed(), vectors, status);
  }
  return status;
}

}  // namespace ladnn::lanes
