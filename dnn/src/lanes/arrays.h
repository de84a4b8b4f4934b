// Steps that the algorithms share, on arrays that one lane holds.
#pragma once

#include "common/tasks.h"
#include "lanes/arithmetic.h"

namespace ladnn::lanes {

/// Calls `f` on each element of an array of any rank, or on a lone value.
template <class Values, class F>
LADNN_PORTABLE void for_each(Values& values, F f) {
  if constexpr (std::is_array_v<Values>) {
    LADNN_UNROLL
    for (int i = 0; i < static_cast<int>(std::extent_v<Values>); ++i) for_each(values[i], f);
  } else {
    f(values);
  }
}

template <class T, int N>
LADNN_PORTABLE constexpr int length(const T (&/*x*/)[N]) {
  return N;
}

template <class Values>
using RealIn = Real<std::remove_all_extents_t<Values>>;

template <class Values>
LADNN_PORTABLE RealIn<Values> largest_part(const Values& values) {
  RealIn<Values> top(0);
  for_each(values, [&](auto x) { top = max(top, abs_max(x)); });
  return top;
}

template <class Values, class Factor>
LADNN_PORTABLE void multiply(Values& values, Factor factor) {
  for_each(values, [&](auto& x) { x = x * factor; });
}

/// Scales by the power of two that takes the largest part to about 1, and returns that power.
template <class Values>
LADNN_PORTABLE RealIn<Values> normalise(Values& values) {
  const auto scale = unit_scale(largest_part(values));
  multiply(values, scale);
  return scale;
}

/// A power of two that leaves room for sums of these values, and otherwise scales up or not at all,
/// so that entries far below the largest survive.
template <class Values>
LADNN_PORTABLE RealIn<Values> overflow_guard(const Values& values) {
  using V = RealIn<Values>;
  const V top = largest_part(values), room = constant<V>(1.0 / 256);
  return select(top > V(kHuge<V>) * room, room, max(unit_scale(top), V(1)));
}

template <class Mask, class Values>
LADNN_PORTABLE void poison_if(Mask failed, Values& values) {
  using T = std::remove_all_extents_t<Values>;
  if (any(failed)) for_each(values, [&](T& x) { x = select(failed, not_a_number<T>(), x); });
}

template <class Mask, class Values>
LADNN_PORTABLE void swap_if(Mask mask, Values& a, Values& b) {
  if constexpr (std::is_array_v<Values>) {
    LADNN_UNROLL
    for (int i = 0; i < static_cast<int>(std::extent_v<Values>); ++i) swap_if(mask, a[i], b[i]);
  } else {
    const Values first = select(mask, b, a);
    b = select(mask, a, b);
    a = first;
  }
}

template <class Values>
LADNN_PORTABLE void exchange(Values& a, Values& b) {
  if constexpr (std::is_array_v<Values>) {
    LADNN_UNROLL
    for (int i = 0; i < static_cast<int>(std::extent_v<Values>); ++i) lanes::exchange(a[i], b[i]);
  } else {
    const Values first = b;
    b = a;
    a = first;
  }
}

template <class T, int N>
LADNN_PORTABLE void transpose(T (&a)[N][N]) {
  LADNN_UNROLL
  for (int i = 0; i < N; ++i) {
    LADNN_UNROLL
    for (int j = 0; j < i; ++j) lanes::exchange(a[i][j], a[j][i]);
  }
}

/// Row or column `index` of the identity.
template <class T, int N>
LADNN_PORTABLE void set_unit_vector(T (&x)[N], int index) {
  LADNN_UNROLL
  for (int i = 0; i < N; ++i) x[i] = constant<T>(i == index);
}

template <class T, int R, int C>
LADNN_PORTABLE void set_identity(T (&a)[R][C]) {
  LADNN_UNROLL
  for (int i = 0; i < R; ++i) set_unit_vector(a[i], i);
}

/// The sign rule: turns a unit vector so that its first component within 0.999 of the largest is
/// real and positive. Returns the factor that it used.
template <class Vector>
LADNN_PORTABLE auto fix_phase(Vector& x) {
  using T = std::remove_reference_t<decltype(x[0])>;
  using V = Real<T>;
  const int n = length(x);
  V bar(0);
  for_each(x, [&](T each) { bar = max(bar, abs2(each)); });
  bar = bar * constant<V>(0.999 * 0.999);
  T lead = constant<T>(1);
  [[maybe_unused]] V position(0);
  LADNN_UNROLL
  for (int i = n - 1; i >= 0; --i) {
    const auto large = abs2(x[i]) >= bar;
    lead = select(large, x[i], lead);
    position = select(large, constant<V>(i), position);
  }
  if constexpr (kIsComplex<T>) {
    const T factor = conj(lead) * rsqrt(abs2(lead));
    multiply(x, factor);
    LADNN_UNROLL
    for (int i = 0; i < n; ++i) x[i].im = select(position == constant<V>(i), V(0), x[i].im);
    return factor;
  } else {
    const T factor = copysign(V(1), lead);
    multiply(x, factor);
    return factor;
  }
}

/// A matrix's `info`, as a real value so that it is as wide as the lane's numbers. The first
/// report stands, so steps report in order of precedence.
template <class V>
struct Status {
  V code = V(0);

  template <class Mask>
  LADNN_PORTABLE void report(Mask happened, int32_t what) {
    code = select(code == V(0), select(happened, constant<V>(what), V(0)), code);
  }
  LADNN_PORTABLE auto failed() const { return code != V(0); }

  template <class T, int N>
  LADNN_PORTABLE void report_zero_diagonal(const T (&a)[N][N], int64_t count) {
    LADNN_UNROLL
    for (int k = 0; k < N; ++k) {
      if (k < count) report(is_zero(a[k][k]), k + 1);
    }
  }
};

/// Loads `part` of a matrix, with zeros elsewhere.
template <class Lane, class S, class T, int N>
LADNN_PORTABLE void load_part(Lane& lane, const Matrices<const S>& src, Part part, T (&a)[N][N]) {
  lane.load(src, a);
  LADNN_UNROLL
  for (int i = 0; i < N; ++i) {
    LADNN_UNROLL
    for (int j = 0; j < N; ++j) {
      if (!part.contains(i, j)) a[i][j] = zero<T>();
    }
  }
}

/// Loads the lower triangle of a Hermitian matrix.
template <class Lane, class S, class T, int N>
LADNN_PORTABLE void load_hermitian(Lane& lane, const Matrices<const S>& src, T (&a)[N][N]) {
  load_part(lane, src, Part::lower(), a);
  LADNN_UNROLL
  for (int i = 0; i < N; ++i) a[i][i] = T(real(a[i][i]));
}

/// Stores a result, or NaN for a failed matrix.
template <class Lane, class S, class Values, class V>
LADNN_PORTABLE void store_result(Lane& lane, const Matrices<S>& dst, Values& values,
                                 Status<V> status) {
  poison_if(status.failed(), values);
  lane.store(dst, values);
}

}  // namespace ladnn::lanes
