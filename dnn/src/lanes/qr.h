// Householder QR, and products with its reflectors. Arrays are indexed [column][row].
#pragma once

#include "lanes/arrays.h"
#include "lanes/reflector.h"

namespace ladnn::lanes {

/// x -= tau * v * (v^H * x), where v has an implied 1 at k and zeros before it.
template <class T, int N>
LADNN_PORTABLE void reflect(const T (&v)[N], int k, T tau, T (&x)[N]) {
  T dot = x[k];
  LADNN_UNROLL
  for (int i = k + 1; i < N; ++i) dot = mul_add(conj(v[i]), x[i], dot);
  dot = dot * tau;
  x[k] = x[k] - dot;
  LADNN_UNROLL
  for (int i = k + 1; i < N; ++i) x[i] = mul_add(-v[i], dot, x[i]);
}

/// Factors scaled columns in place, as geqrf does. Zero padding gets tau = 0.
template <class T, int N>
LADNN_PORTABLE void triangularise(T (&columns)[N][N], T (&tau)[N]) {
  LADNN_UNROLL
  for (int k = 0; k < N; ++k) {
    Real<T> tail(0);
    LADNN_UNROLL
    for (int i = k + 1; i < N; ++i) tail = add_abs2(tail, columns[k][i]);
    const Reflector<T> h(columns[k][k], tail);
    tau[k] = h.tau;
    columns[k][k] = T(h.beta);
    LADNN_UNROLL
    for (int i = k + 1; i < N; ++i) columns[k][i] = columns[k][i] * h.scale;
    LADNN_UNROLL
    for (int j = k + 1; j < N; ++j) reflect(columns[k], k, conj(h.tau), columns[j]);
  }
}

template <class T, int N>
LADNN_PORTABLE void form_q(const T (&reflectors)[N][N], const T (&tau)[N], T (&q)[N][N]) {
  set_identity(q);
  LADNN_UNROLL
  for (int j = 0; j < N; ++j) {
    LADNN_UNROLL
    for (int k = j; k >= 0; --k) reflect(reflectors[k], k, tau[k], q[j]);
  }
}

template <int N, class Lane, class S>
LADNN_PORTABLE auto run(Lane& lane, const QRTask<S>& task) {
  using T = typename Lane::template Value<S>;
  T a[N][N], q[N][N], tau[N];
  Real<T> unscale[N];
  lane.load(task.src.transposed(), a);
  Status<Real<T>> status;
  status.report(has_non_finite(a), kInfoNonFinite);
  // Q does not depend on the columns' scales, so each gets its own.
  LADNN_UNROLL
  for (int j = 0; j < N; ++j) unscale[j] = inverse_scale(normalise(a[j]));
  triangularise(a, tau);
  if (task.q.cols) form_q(a, tau, q);
  LADNN_UNROLL
  for (int j = 0; j < N; ++j) {
    LADNN_UNROLL
    for (int i = 0; i < N; ++i) {
      if (i <= j) a[j][i] = a[j][i] * unscale[j];
      if (i > j && !task.tau.cols) a[j][i] = zero<T>();
    }
  }
  status.report(has_non_finite(a), kInfoOverflow);
  store_result(lane, task.r.transposed(), a, status);
  if (task.q.cols) store_result(lane, task.q.transposed(), q, status);
  if (task.tau.cols) store_result(lane, task.tau, tau, status);
  return status;
}

template <int N, class Lane, class S>
LADNN_PORTABLE auto run(Lane& lane, const ReflectTask<S>& task) {
  using T = typename Lane::template Value<S>;
  T v[N][N], x[N][N], tau[N];
  load_part(lane, task.src.transposed(), Part::strictly_lower().transposed(), v);
  lane.load(task.tau, tau);
  if (task.columns.identity) {
    LADNN_UNROLL
    for (int j = 0; j < N; ++j) set_unit_vector(x[j], j < task.columns.out.cols ? j : -1);
  } else {
    lane.load(task.columns.in.transposed(), x);
  }
  Status<Real<T>> status;
  status.report(has_non_finite(v), kInfoNonFinite);
  status.report(has_non_finite(tau), kInfoNonFinite);
  status.report(has_non_finite(x), kInfoNonFinite);
  LADNN_UNROLL
  for (int j = 0; j < N; ++j) {
    const Real<T> scale = overflow_guard(x[j]);
    multiply(x[j], scale);
    if (task.adjoint) {
      LADNN_UNROLL
      for (int k = 0; k < N; ++k) reflect(v[k], k, conj(tau[k]), x[j]);
    } else {
      LADNN_UNROLL
      for (int k = N - 1; k >= 0; --k) reflect(v[k], k, tau[k], x[j]);
    }
    multiply(x[j], inverse_scale(scale));
  }
  status.report(has_non_finite(x), kInfoOverflow);
  store_result(lane, task.columns.out.transposed(), x, status);
  return status;
}

}  // namespace ladnn::lanes
