// The operations that lane algorithms need of a real value V: here for a scalar, which is what a
// CUDA thread holds. A SIMD type supplies the same names in its own namespace, with comparisons
// that give masks, and specialises `ScalarOf`.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "common/portable.h"

namespace ladnn::lanes {

template <class V>
struct ScalarOf {
  using type = V;
};
template <class V>
using Scalar = typename ScalarOf<V>::type;

template <class V>
inline constexpr Scalar<V> kEpsilon = std::numeric_limits<Scalar<V>>::epsilon();
template <class V>
inline constexpr Scalar<V> kTiny = std::numeric_limits<Scalar<V>>::min();
template <class V>
inline constexpr Scalar<V> kHuge = std::numeric_limits<Scalar<V>>::max();
template <class V>
inline constexpr Scalar<V> kNaN = std::numeric_limits<Scalar<V>>::quiet_NaN();

template <class To, class From>
LADNN_PORTABLE To bit_cast(From from) {
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

template <class S>
requires std::is_arithmetic_v<S> LADNN_PORTABLE S select(bool first, S a, S b) {
  return first ? a : b;
}
LADNN_PORTABLE bool any(bool mask) { return mask; }

template <std::floating_point S>
LADNN_PORTABLE S abs(S x) {
  return std::fabs(x);
}
template <std::floating_point S>
LADNN_PORTABLE S max(S a, S b) {
  return std::fmax(a, b);
}
template <std::floating_point S>
LADNN_PORTABLE S copysign(S size, S sign) {
  return std::copysign(size, sign);
}
template <std::floating_point S>
LADNN_PORTABLE S fma(S a, S b, S c) {
  return std::fma(a, b, c);
}
template <std::floating_point S>
LADNN_PORTABLE S log(S x) {
  return std::log(x);
}
template <std::floating_point S>
LADNN_PORTABLE S exp(S x) {
  return std::exp(x);
}
template <std::floating_point S>
LADNN_PORTABLE S pow(S x, S exponent) {
  return std::pow(x, exponent);
}
/// x * 2^exponent, for a whole exponent of any size.
template <std::floating_point S>
LADNN_PORTABLE S ldexp(S x, S exponent) {
  return std::ldexp(x, static_cast<int>(exponent));
}

/// 1 / x to about an ulp, where x and the result are normal numbers.
template <std::floating_point S>
LADNN_PORTABLE S reciprocal(S x) {
#ifdef __CUDA_ARCH__
  S r;
  if constexpr (sizeof(S) == 4) {
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
    return r;
  } else {
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
    const S error = fma(-x, r, S(1));
    return fma(r, fma(error, error, error), r);
  }
#else
  return 1 / x;
#endif
}

/// 1 / sqrt(x) to about an ulp and without bias, for a positive normal x.
template <std::floating_point S>
LADNN_PORTABLE S rsqrt(S x) {
#ifdef __CUDA_ARCH__
  S r;
  if constexpr (sizeof(S) == 4) {
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
    return fma(S(0.5) * r, fma(-x * r, r, S(1)), r);
  } else {
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
    const S error = fma(-x * r, r, S(1));
    return fma(r * error, fma(S(0.375), error, S(0.5)), r);
  }
#else
  return 1 / std::sqrt(x);
#endif
}

/// The bits that hold the sign, the exponent and the leading digits.
template <std::floating_point S>
LADNN_PORTABLE int32_t high_word(S x) {
  if constexpr (sizeof(S) == 4) {
    return bit_cast<int32_t>(x);
  } else {
    return static_cast<int32_t>(bit_cast<int64_t>(x) >> 32);
  }
}

template <std::floating_point S>
struct PowerOfTwo {
  static constexpr int kShift = sizeof(S) == 4 ? 23 : 20;
  static constexpr int kBias = std::numeric_limits<S>::max_exponent - 1;

  static LADNN_PORTABLE S from_high_word(int32_t word) {
    if constexpr (sizeof(S) == 4) {
      return bit_cast<S>(word);
    } else {
      return bit_cast<S>(int64_t{word} << 32);
    }
  }
};

/// The normal power of two that takes |x| into [1, 2), or as near as one can: into [2, 4) from the
/// top binade, and to at least 2 epsilon from a subnormal. Never zero, Inf or NaN.
template <std::floating_point S>
LADNN_PORTABLE S unit_scale(S x) {
  using P = PowerOfTwo<S>;
  const int32_t word =
      (2 * P::kBias << P::kShift) - (high_word(x) & ((2 * P::kBias + 1) << P::kShift));
  return P::from_high_word(word > (1 << P::kShift) ? word : 1 << P::kShift);
}

/// The base-2 logarithm of a result of `unit_scale`.
template <std::floating_point S>
LADNN_PORTABLE S scale_exponent(S scale) {
  return static_cast<S>((high_word(scale) >> PowerOfTwo<S>::kShift) - PowerOfTwo<S>::kBias);
}

/// The exact inverse of a result of `unit_scale`.
template <std::floating_point S>
LADNN_PORTABLE S inverse_scale(S scale) {
  using P = PowerOfTwo<S>;
  const int32_t word = (2 * P::kBias << P::kShift) - high_word(scale);
  return P::from_high_word(word > 0 ? word : 1 << (P::kShift - 1));
}

}  // namespace ladnn::lanes
