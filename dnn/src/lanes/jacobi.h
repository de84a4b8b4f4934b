// What the Jacobi eigensolver and SVD share: rotations, sweeps, and the order of the results.
#pragma once

#include "lanes/arrays.h"

namespace ladnn::lanes {

/// For the operators that take no limits.
LADNN_PORTABLE JacobiLimits full_precision() { return {0, 100}; }

/// Diagonalises the Hermitian [[pp, pq], [conj(pq), qq]] where `active`; the identity elsewhere.
template <class T>
struct JacobiRotation {
  using V = Real<T>;
  V cosine;
  T sine;
  /// What qq gains and pp loses.
  V transfer;

  template <class Mask>
  LADNN_PORTABLE JacobiRotation(V pp, V qq, T pq, Mask active) {
    const V half_gap = (qq - pp) * V(0.5), radius2 = fma(half_gap, half_gap, abs2(pq));
    const V size = fma(radius2, rsqrt(radius2), abs(half_gap));
    const V inverse = select(active, reciprocal(select(half_gap < V(0), -size, size)), V(0));
    const T tangent = pq * inverse;
    cosine = select(active, rsqrt(add_abs2(V(1), tangent)), V(1));
    sine = tangent * cosine;
    transfer = abs2(pq) * inverse;
  }

  /// Rotates one row's entries in columns p and q.
  LADNN_PORTABLE void apply(T& p, T& q) const {
    const T first = mul_add(-conj(sine), q, p * cosine);
    q = mul_add(sine, p, q * cosine);
    p = first;
  }
  template <int N>
  LADNN_PORTABLE void apply(T (&p)[N], T (&q)[N]) const {
    LADNN_UNROLL
    for (int i = 0; i < N; ++i) apply(p[i], q[i]);
  }
};

/// Cyclic sweeps of `rotate(p, q)`, which returns where it had work to do, until none has any.
template <int N, class V, class Rotate>
LADNN_PORTABLE void sweep_pairs(int max_sweeps, Status<V>& status, Rotate rotate) {
  for (int sweep = 0;; ++sweep) {
    V busy(0);
    LADNN_UNROLL
    for (int p = 0; p < N; ++p) {
      LADNN_UNROLL
      for (int q = p + 1; q < N; ++q) busy = select(rotate(p, q), V(1), busy);
    }
    if (!any(busy != V(0))) return;
    if (sweep == max_sweeps) return status.report(busy != V(0), kInfoNoConvergence);
  }
}

/// An identity rotation on a neighbour's behalf can turn -0 into +0; this makes that invisible.
template <class Values>
LADNN_PORTABLE void clear_negative_zeros(Values& values) {
  for_each(values, []<class T>(T& x) { x = x + zero<T>(); });
}

/// A stable odd-even sort of the first `count` keys, ascending; the columns move with them.
template <class V, int N, class... Columns>
LADNN_PORTABLE void sort_columns(V (&keys)[N], int64_t count, Columns&... columns) {
  LADNN_UNROLL
  for (int pass = 0; pass < N; ++pass) {
    LADNN_UNROLL
    for (int i = pass % 2; i + 1 < N; i += 2) {
      if (i + 1 >= count) break;
      const auto disordered = keys[i] > keys[i + 1];
      swap_if(disordered, keys[i], keys[i + 1]);
      (swap_if(disordered, columns[i], columns[i + 1]), ...);
    }
  }
}

/// Moves the values or columns from `first` on to the front.
template <class Item, int N>
LADNN_PORTABLE void drop_first(int first, Item (&items)[N]) {
  LADNN_NO_UNROLL
  for (int dropped = 0; dropped < first; ++dropped) {
    LADNN_UNROLL
    for (int i = 0; i + 1 < N; ++i) lanes::exchange(items[i], items[i + 1]);
  }
}

/// Only the `count` values that were asked for can overflow.
template <class V, int N>
LADNN_PORTABLE void unscale_values(V (&values)[N], int64_t count, V unscale, Status<V>& status) {
  LADNN_UNROLL
  for (int i = 0; i < N; ++i) values[i] = i < count ? fma(values[i], unscale, V(0)) : V(0);
  status.report(has_non_finite(values), kInfoOverflow);
}

}  // namespace ladnn::lanes
