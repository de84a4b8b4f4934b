// The one-sided Jacobi SVD. Rotations make the columns of A * V orthogonal; their Householder QR
// then gives a U that is unitary at any rank. Arrays are indexed [column][row].
#pragma once

#include "lanes/jacobi.h"
#include "lanes/qr.h"

namespace ladnn::lanes {

template <class T, int N>
LADNN_PORTABLE Real<T> norm2(const T (&x)[N]) {
  Real<T> sum(0);
  for_each(x, [&](T each) { sum = add_abs2(sum, each); });
  return sum;
}

template <class T, int N>
LADNN_PORTABLE void orthogonalise(T (&a)[N][N], T (&v)[N][N], bool want_v, JacobiLimits limits,
                                  Status<Real<T>>& status) {
  using V = Real<T>;
  const V tolerance = max(constant<V>(limits.tolerance), V(2 * kEpsilon<V>));
  // Columns that are only rounding noise would otherwise be rotated until they underflow.
  const V noise(kEpsilon<V> * kEpsilon<V> / 16);
  sweep_pairs<N>(limits.max_sweeps, status, [&](int p, int q) {
    const V pp = norm2(a[p]), qq = norm2(a[q]);
    T pq = zero<T>();
    LADNN_UNROLL
    for (int i = 0; i < N; ++i) pq = mul_add(conj(a[p][i]), a[q][i], pq);
    const auto active = abs2(pq) > fma(tolerance * tolerance * pp, qq, noise * noise);
    if (any(active)) {
      const JacobiRotation<T> rotation(pp, qq, pq, active);
      rotation.apply(a[p], a[q]);
      if (want_v) rotation.apply(v[p], v[q]);
    }
    return active;
  });
}

template <class T, int N>
LADNN_PORTABLE void fix_phases(T (&ruled)[N][N], T (&partner)[N][N]) {
  LADNN_UNROLL
  for (int j = 0; j < N; ++j) multiply(partner[j], fix_phase(ruled[j]));
}

/// Loads a matrix and scales it, and leaves `a` and `right` with its singular values' columns in
/// descending order. Returns the scale, which `values` still carry.
template <class Lane, class S, class T, int N>
LADNN_PORTABLE Real<T> find_singular_values(Lane& lane, const Matrices<const S>& src, T (&a)[N][N],
                                            T (&right)[N][N], Real<T> (&values)[N], bool want_right,
                                            JacobiLimits limits, Status<Real<T>>& status) {
  lane.load(src.transposed(), a);
  status.report(has_non_finite(a), kInfoNonFinite);
  const Real<T> scale = normalise(a);
  set_identity(right);
  orthogonalise(a, right, want_right, limits, status);
  LADNN_UNROLL
  for (int j = 0; j < N; ++j) values[j] = -square_root(norm2(a[j]));
  sort_columns(values, src.cols, a, right);
  multiply(values, Real<T>(-1));
  return scale;
}

/// Finishes both factors after `find_singular_values`.
template <class T, int N>
LADNN_PORTABLE void form_left(T (&a)[N][N], T (&left)[N][N], T (&right)[N][N]) {
  T tau[N];
  clear_negative_zeros(a);
  clear_negative_zeros(right);
  triangularise(a, tau);
  form_q(a, tau, left);
  LADNN_UNROLL
  for (int j = 0; j < N; ++j) multiply(left[j], copysign(Real<T>(1), real(a[j][j])));
}

template <int N, class Lane, class S, class R>
LADNN_PORTABLE auto run(Lane& lane, const SVDTask<S, R>& task) {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;
  T a[N][N], left[N][N], right[N][N];
  V values[N];
  Status<V> status;
  const bool want_vectors = task.right.cols > 0;
  const V scale =
      find_singular_values(lane, task.src, a, right, values, want_vectors, task.limits, status);
  drop_first(task.first, values);
  unscale_values(values, task.values.cols, inverse_scale(scale), status);
  store_result(lane, task.values, values, status);
  if (!want_vectors) return status;

  form_left(a, left, right);
  if (task.signs_from_right) {
    fix_phases(right, left);
  } else {
    fix_phases(left, right);
  }
  drop_first(task.first, left);
  drop_first(task.first, right);
  store_result(lane, task.left.transposed(), left, status);
  store_result(lane, task.right.transposed(), right, status);
  return status;
}

}  // namespace ladnn::lanes
