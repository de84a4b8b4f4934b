// Matrix functions: a decomposition, other values in place of its own, and the product again.
// Factors are indexed [column][row].
#pragma once

#include "lanes/eigh.h"
#include "lanes/solve.h"
#include "lanes/svd.h"
#include "lanes/weights.h"

namespace ladnn::lanes {

/// factor * diag(weights) * factor^H, mirrored from its lower triangle. The weights must share one
/// imaginary part, which then shows on the diagonal alone.
template <class T, int N, class Weight>
LADNN_PORTABLE void form_hermitian(const T (&factor)[N][N], const Weight (&weights)[N],
                                   T (&h)[N][N]) {
  LADNN_UNROLL
  for (int j = 0; j < N; ++j) {
    LADNN_UNROLL
    for (int i = j; i < N; ++i) {
      T sum = zero<T>();
      LADNN_UNROLL
      for (int k = 0; k < N; ++k)
        sum = mul_add(factor[k][i], conj(factor[k][j]) * real(weights[k]), sum);
      h[j][i] = conj(sum);
      h[i][j] = sum;
    }
    if constexpr (kIsComplex<T>) h[j][j].im = imag(weights[0]) + Real<T>(0);
  }
}

template <int N, class Lane, class S>
LADNN_PORTABLE auto run(Lane& lane, const HermitianFunctionTask<S>& task) {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;
  T a[N][N], vectors[N][N];
  V values[N];
  load_hermitian(lane, task.src, a);
  Status<V> status;
  status.report(has_non_finite(a), kInfoNonFinite);
  const V scale = normalise(a);
  diagonalise(a, values, vectors, true, full_precision(), status);

  const V largest = largest_part(values);
  V room(1);
  LADNN_UNROLL
  for (int k = 0; k < N; ++k) {
    if (k < task.src.rows) room = -max(-room, -room_for(task, values[k], scale));
  }
  // A loop, since the functions are long. Each round takes the first value and moves it last.
  LADNN_NO_UNROLL
  for (int k = 0; k < N; ++k) {
    values[0] =
        k < task.src.rows ? function_of(task, values[0], largest, scale, status, room) : V(0);
    drop_first(1, values);
  }
  clear_negative_zeros(vectors);
  form_hermitian(vectors, values, a);
  multiply(a, inverse_scale(room));
  status.report(has_non_finite(a), kInfoOverflow);
  store_result(lane, task.dst, a, status);
  return status;
}

/// The determinant of a unitary matrix, which may be padded with zeros.
template <class T, int N>
LADNN_PORTABLE T unitary_determinant(const T (&factor)[N][N], int64_t n) {
  using V = Real<T>;
  T a[N][N];
  V pivots[N];
  LADNN_UNROLL
  for (int i = 0; i < N * N; ++i) a[i / N][i % N] = factor[i / N][i % N];
  eliminate(a, pivots);
  T det = constant<T>(1);
  LADNN_UNROLL
  for (int k = 0; k < N; ++k) {
    if (k < n) det = det * select(pivots[k] == constant<V>(k + 1), a[k][k], -a[k][k]);
  }
  return det;
}

template <class T, int N>
LADNN_PORTABLE void weigh_for_rotation(const T (&left)[N][N], const T (&right)[N][N],
                                       const Real<T> (&values)[N], int64_t n, T (&weights)[N]) {
  Real<T> least = values[0];
  LADNN_UNROLL
  for (int k = 1; k < N; ++k) least = k < n ? values[k] : least;
  const auto others = [&](auto turn) {
    Turn<T> product;
    LADNN_UNROLL
    for (int k = 0; k + 1 < N; ++k) {
      if (k + 1 < n) product = product * turn(values[k]);
    }
    return product;
  };
  const RotationWeights<T> rotation(
      unitary_determinant(left, n) * conj(unitary_determinant(right, n)), least, others,
      [](auto mask) { return any(mask); });
  LADNN_UNROLL
  for (int k = 0; k < N; ++k) {
    if (k < n) weights[k] = k + 1 < n ? rotation.of_other(values[k]) : rotation.of_least();
  }
}

/// x = to * diag(weights) * from^H * x
template <class T, int N>
LADNN_PORTABLE void apply_factors(const T (&to)[N][N], const T (&weights)[N], const T (&from)[N][N],
                                  T (&x)[N]) {
  T shares[N];
  LADNN_UNROLL
  for (int k = 0; k < N; ++k) {
    T sum = zero<T>();
    LADNN_UNROLL
    for (int i = 0; i < N; ++i) sum = mul_add(conj(from[k][i]), x[i], sum);
    shares[k] = sum * weights[k];
  }
  LADNN_UNROLL
  for (int i = 0; i < N; ++i) {
    x[i] = zero<T>();
    LADNN_UNROLL
    for (int k = 0; k < N; ++k) x[i] = mul_add(to[k][i], shares[k], x[i]);
  }
}

template <int N, class Lane, class S, class R>
LADNN_PORTABLE auto run(Lane& lane, const SingularFunctionTask<S, R>& task) {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;
  const bool inverts = task.weights == Weights::Reciprocals,
             want_vectors = task.columns.out.cols > 0;
  T x[N][N], left[N][N], right[N][N], weights[N];
  V values[N], rank(0);
  Status<V> status;
  const V scale = find_singular_values(lane, task.src, x, right, values, want_vectors,
                                       full_precision(), status);
  LADNN_UNROLL
  for (int k = 0; k < N; ++k) {
    const V weight =
        inverts ? cut_reciprocal(values[k], values[0], task.rcond) : constant<V>(k < task.src.cols);
    rank = rank + select(weight != V(0), V(1), V(0));
    weights[k] = T(weight);
  }

  if (want_vectors) {
    form_left(x, left, right);
    if (task.weights == Weights::Rotation)
      weigh_for_rotation(left, right, values, task.src.cols, weights);
    if (task.hermitian_of_left) lanes::exchange(left, right);
    if (task.hermitian.cols) {
      T remaining[N];
      LADNN_UNROLL
      for (int k = 0; k < N; ++k) remaining[k] = conj(weights[k]) * values[k];
      form_hermitian(right, remaining, x);
      multiply(x, inverse_scale(scale));
      status.report(has_non_finite(x), kInfoOverflow);
      store_result(lane, task.hermitian, x, status);
    }
    if (task.from_left != task.hermitian_of_left) lanes::exchange(left, right);

    if (task.columns.identity) {
      set_identity(x);
    } else {
      lane.load(task.columns.in.transposed(), x);
      status.code = select(has_non_finite(x), constant<V>(kInfoNonFinite), status.code);
    }
    LADNN_UNROLL
    for (int c = 0; c < N; ++c) {
      const Rescale<V> rescale(inverts ? scale : V(1), normalise(x[c]));
      apply_factors(left, weights, right, x[c]);
      for_each(x[c], [&](T& each) { each = rescale(each); });
    }
    status.report(has_non_finite(x), kInfoOverflow);
    store_result(lane, task.columns.out.transposed(), x, status);
  }
  if (!inverts) return status;
  multiply(values, inverse_scale(scale));
  if (task.values.cols) store_result(lane, task.values, values, status);
  lane.store(task.rank, select(status.failed(), V(-1), rank));
  return status;
}

}  // namespace ladnn::lanes
