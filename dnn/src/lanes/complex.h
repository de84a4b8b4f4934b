// Complex numbers over any real value type, and the functions that let one algorithm serve both.
#pragma once

#include "lanes/real.h"

namespace ladnn::lanes {

/// Over a scalar it has the layout of `std::complex`, aligned for one load.
template <class V>
struct alignas(std::is_arithmetic_v<V> ? 2 * sizeof(V) : alignof(V)) Complex {
  V re, im;

  Complex() = default;
  LADNN_PORTABLE Complex(V re, V im) : re(re), im(im) {}
  LADNN_PORTABLE explicit Complex(V re) : re(re), im(0) {}

  friend LADNN_PORTABLE Complex operator-(Complex a) { return {-a.re, -a.im}; }
  friend LADNN_PORTABLE Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend LADNN_PORTABLE Complex operator-(Complex a, Complex b) {
    return {a.re - b.re, a.im - b.im};
  }
  friend LADNN_PORTABLE Complex operator*(Complex a, V b) { return {a.re * b, a.im * b}; }
  friend LADNN_PORTABLE Complex operator*(V a, Complex b) { return b * a; }
  friend LADNN_PORTABLE Complex operator*(Complex a, Complex b) {
    return {fma(a.re, b.re, -(a.im * b.im)), fma(a.re, b.im, a.im * b.re)};
  }
};

template <class T>
struct RealOf {
  using type = T;
};
template <class V>
struct RealOf<Complex<V>> {
  using type = V;
};
template <class T>
using Real = typename RealOf<std::remove_const_t<T>>::type;
template <class T>
inline constexpr bool kIsComplex = !std::is_same_v<std::remove_const_t<T>, Real<T>>;

template <class V, class Mask>
LADNN_PORTABLE Complex<V> select(Mask first, Complex<V> a, Complex<V> b) {
  return {select(first, a.re, b.re), select(first, a.im, b.im)};
}

template <class T>
LADNN_PORTABLE Real<T> real(T x) {
  if constexpr (kIsComplex<T>) {
    return x.re;
  } else {
    return x;
  }
}
template <class T>
LADNN_PORTABLE Real<T> imag(T x) {
  if constexpr (kIsComplex<T>) {
    return x.im;
  } else {
    return T(0);
  }
}
template <class T>
LADNN_PORTABLE T conj(T x) {
  if constexpr (kIsComplex<T>) {
    return {x.re, -x.im};
  } else {
    return x;
  }
}
template <class T>
LADNN_PORTABLE T conj_if(bool conjugate, T x) {
  return conjugate ? conj(x) : x;
}

/// `value` as a T.
template <class T, class Number>
LADNN_PORTABLE T constant(Number value) {
  return T(Real<T>(static_cast<Scalar<Real<T>>>(value)));
}
template <class T>
LADNN_PORTABLE T zero() {
  return constant<T>(0);
}
template <class T>
LADNN_PORTABLE T not_a_number() {
  const Real<T> part(kNaN<Real<T>>);
  if constexpr (kIsComplex<T>) {
    return {part, part};
  } else {
    return part;
  }
}

/// sum + |x|^2
template <class T>
LADNN_PORTABLE Real<T> add_abs2(Real<T> sum, T x) {
  if constexpr (kIsComplex<T>) {
    return fma(x.re, x.re, fma(x.im, x.im, sum));
  } else {
    return fma(x, x, sum);
  }
}
template <class T>
LADNN_PORTABLE Real<T> abs2(T x) {
  if constexpr (kIsComplex<T>) {
    return fma(x.re, x.re, x.im * x.im);
  } else {
    return x * x;
  }
}
/// |re| + |im|, by which LAPACK picks pivots.
template <class T>
LADNN_PORTABLE Real<T> abs1(T x) {
  if constexpr (kIsComplex<T>) {
    return abs(x.re) + abs(x.im);
  } else {
    return abs(x);
  }
}
/// max(|re|, |im|), which cannot overflow.
template <class T>
LADNN_PORTABLE Real<T> abs_max(T x) {
  if constexpr (kIsComplex<T>) {
    return max(abs(x.re), abs(x.im));
  } else {
    return abs(x);
  }
}
template <class T>
LADNN_PORTABLE auto is_zero(T x) {
  return abs1(x) == Real<T>(0);
}

/// a * b + c. The fusing is explicit, so that a routine gives the same bits wherever it is inlined.
template <class T>
LADNN_PORTABLE T mul_add(T a, T b, T c) {
  if constexpr (kIsComplex<T>) {
    return {fma(a.re, b.re, fma(-a.im, b.im, c.re)), fma(a.re, b.im, fma(a.im, b.re, c.im))};
  } else {
    return fma(a, b, c);
  }
}

/// Finds NaN and Inf at one instruction for each number: x * 0 is NaN for exactly those.
template <class V>
class Screen {
 public:
  template <class T>
  LADNN_PORTABLE void add(T x) {
    sum_ = fma(real(x), V(0), sum_);
    if constexpr (kIsComplex<T>) sum_ = fma(x.im, V(0), sum_);
  }
  template <class T, int N>
  LADNN_PORTABLE void add(const T (&values)[N]) {
    LADNN_UNROLL
    for (int i = 0; i < N; ++i) add(values[i]);
  }
  LADNN_PORTABLE auto caught() const { return sum_ != V(0); }

 private:
  V sum_ = V(0);
};

/// Whether a number or an array of any rank holds NaN or Inf.
template <class Values>
LADNN_PORTABLE auto has_non_finite(const Values& values) {
  Screen<Real<std::remove_all_extents_t<Values>>> screen;
  screen.add(values);
  return screen.caught();
}

}  // namespace ladnn::lanes
