// Division, roots and products that hold over the whole range of the type, without a branch.
#pragma once

#include "lanes/complex.h"

namespace ladnn::lanes {

/// Divides many numbers by one, which may be subnormal or huge. Exact quotients come out exact, so
/// equal rows cancel. A zero divides as one: callers report it themselves.
template <class T>
struct alignas(alignof(T) > 16 ? alignof(T) : 16) Divisor {
  T scaled, inverse;
  Real<T> scale;

  Divisor() = default;
  LADNN_PORTABLE explicit Divisor(T value) {
    value = select(is_zero(value), constant<T>(1), value);
    // Below 1, so that a scaled numerator overflows only if the quotient does.
    scale = unit_scale(abs_max(value)) * Real<T>(0.5);
    scaled = value * scale;
    inverse = invert(scaled);
  }

  /// 1 / x, for x of moderate size.
  static LADNN_PORTABLE T invert(T x) {
    if constexpr (kIsComplex<T>) {
      return conj(x) * reciprocal(abs2(x));
    } else {
      return reciprocal(x);
    }
  }

  LADNN_PORTABLE T divide(T x) const {
    x = x * scale;
    const T estimate = x * inverse;
    return mul_add(mul_add(-estimate, scaled, x), inverse, estimate);
  }
};

/// sqrt(x) and its inverse, for any positive x.
template <class V>
struct Root {
  V value, inverse;

  LADNN_PORTABLE explicit Root(V x) {
    const V boost = select(x < V(kTiny<V>), V(1 / kEpsilon<V>), V(1));
    inverse = rsqrt(x * boost * boost) * boost;
    const V estimate = x * inverse;
    value = fma(fma(-estimate, estimate, x), V(0.5) * inverse, estimate);
  }
};

template <class V>
LADNN_PORTABLE V square_root(V x) {
  return select(x > V(0), Root<V>(x).value, V(0));
}

/// mantissa * 2^exponent: a product that cannot overflow or vanish on the way.
template <class T>
struct WideProduct {
  using V = Real<T>;
  T mantissa;
  V exponent;

  static LADNN_PORTABLE WideProduct of(T x, V exponent = V(0)) {
    const V scale = unit_scale(abs_max(x));
    return {x * scale, exponent - scale_exponent(scale)};
  }
  LADNN_PORTABLE WideProduct operator*(WideProduct other) const {
    return of(mantissa * other.mantissa, exponent + other.exponent);
  }

  LADNN_PORTABLE T value() const {
    T result;
    if constexpr (kIsComplex<T>) {
      result = {ldexp(mantissa.re, exponent), ldexp(mantissa.im, exponent)};
    } else {
      result = ldexp(mantissa, exponent);
    }
    return select(is_zero(mantissa), zero<T>(), result);
  }
  LADNN_PORTABLE T sign() const {
    return select(is_zero(mantissa), zero<T>(), Divisor<T>(T(modulus())).divide(mantissa));
  }
  LADNN_PORTABLE V log_modulus() const {
    return fma(exponent, constant<V>(0.693147180559945309), log(modulus()));
  }

 private:
  LADNN_PORTABLE V modulus() const {
    if constexpr (kIsComplex<T>) {
      return square_root(abs2(mantissa));
    } else {
      return abs(mantissa);
    }
  }
};

}  // namespace ladnn::lanes
