// With metric = L * L^H, the eigenvectors y of L^-1 * src * L^-H give v = L^-H * y.
#pragma once

#include "lanes/cholesky.h"
#include "lanes/eigh.h"
#include "lanes/solve.h"
#include "lanes/weights.h"

namespace ladnn::lanes {

/// The sign rule for a vector of any length.
template <class T, int N>
LADNN_PORTABLE void fix_phase_at_any_scale(T (&x)[N]) {
  const Real<T> scale = normalise(x);
  fix_phase(x);
  multiply(x, inverse_scale(scale));
}

template <int N, class Lane, class S, class R>
LADNN_PORTABLE auto run(Lane& lane, const GeneralizedEighTask<S, R>& task) {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;
  T a[N][N], factor[N][N], vectors[N][N];
  V values[N];
  load_hermitian(lane, task.src, a);
  load_hermitian(lane, task.metric, factor);
  Status<V> status;
  status.report(has_non_finite(a), kInfoNonFinite);
  status.report(has_non_finite(factor), kInfoNonFinite);
  factor_lower(factor, task.src.rows, status);
  mirror_lower(factor);

  const V first_scale = moderate_scale(largest_part(a));
  multiply(a, first_scale);
  mirror_lower(a);
  substitute<false>(factor, Triangle::Stored, a);
  transpose(a);
  for_each(a, [](T& x) { x = conj(x); });
  substitute<false>(factor, Triangle::Stored, a);
  status.report(has_non_finite(a), kInfoOverflow);
  for_each(a, [&](T& x) { x = select(status.failed(), zero<T>(), x); });

  const Rescale<V> unscale(inverse_scale(first_scale), normalise(a));
  const bool want_vectors = task.vectors.cols > 0;
  diagonalise(a, values, vectors, want_vectors, full_precision(), status);
  sort_columns(values, task.src.rows, vectors);
  drop_first(task.first, values);
  drop_first(task.first, vectors);
  multiply(values, unscale.first);
  unscale_values(values, task.values.cols, unscale.second, status);
  if (want_vectors) {
    transpose(vectors);
    substitute<true>(factor, Triangle::Stored, vectors);
    transpose(vectors);
    LADNN_UNROLL
    for (int j = 0; j < N; ++j) {
      fix_phase_at_any_scale(vectors[j]);
      if (j < task.values.cols) status.report(has_non_finite(vectors[j]), kInfoOverflow);
    }
    clear_negative_zeros(vectors);
    store_result(lane, task.vectors.transposed(), vectors, status);
  }
  store_result(lane, task.values, values, status);
  return status;
}

}  // namespace ladnn::lanes
