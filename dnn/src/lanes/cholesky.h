// Right-looking Cholesky factorisation.
#pragma once

#include "lanes/arrays.h"

namespace ladnn::lanes {

template <class T, int N>
LADNN_PORTABLE void factor_lower(T (&a)[N][N], int64_t n, Status<Real<T>>& status) {
  using V = Real<T>;
  LADNN_UNROLL
  for (int k = 0; k < N; ++k) {
    if (k >= n) break;
    // An overflow in row k also ends here, as a minor of -Inf or NaN.
    status.report(!(real(a[k][k]) > V(0)), k + 1);
    const Root<V> root(real(a[k][k]));
    a[k][k] = T(root.value);
    LADNN_UNROLL
    for (int i = k + 1; i < N; ++i) {
      a[i][k] = a[i][k] * root.inverse;
      LADNN_UNROLL
      for (int j = k + 1; j <= i; ++j) a[i][j] = mul_add(-a[i][k], conj(a[j][k]), a[i][j]);
    }
  }
}

template <int N, class Lane, class S>
LADNN_PORTABLE auto run(Lane& lane, const CholeskyTask<S>& task) {
  using T = typename Lane::template Value<S>;
  T a[N][N];
  load_hermitian(lane, task.src, a);
  Status<Real<T>> status;
  status.report(has_non_finite(a), kInfoNonFinite);
  factor_lower(a, task.src.rows, status);
  store_result(lane, task.dst, a, status);
  return status;
}

}  // namespace ladnn::lanes
