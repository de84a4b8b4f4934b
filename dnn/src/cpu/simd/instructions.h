// The operations on a `Vector` for which AVX-512 or AVX2 has instructions that xsimd 8 lacks.
#pragma once

#include <cstring>

#include "cpu/simd/vector.h"

namespace ladnn::cpu::LADNN_ISA {

#ifdef __AVX512F__

// Calls the single-precision or the double-precision form.
#define LADNN_AVX512(name, ...)                                               \
  if constexpr (sizeof(S) == 4) {                                             \
    return Vector<S>::of(typename Vector<S>::Values(name##_ps(__VA_ARGS__))); \
  } else {                                                                    \
    return Vector<S>::of(typename Vector<S>::Values(name##_pd(__VA_ARGS__))); \
  }

template <class S>
Vector<S> fma(Vector<S> a, Vector<S> b, Vector<S> c) {
  LADNN_AVX512(_mm512_fmadd, a.raw, b.raw, c.raw)
}
template <class S>
Vector<S> fnma(Vector<S> a, Vector<S> b, Vector<S> c) {
  LADNN_AVX512(_mm512_fnmadd, a.raw, b.raw, c.raw)
}
template <class S>
Vector<S> ldexp(Vector<S> x, Vector<S> exponent) {
  LADNN_AVX512(_mm512_scalef, x.raw, exponent.raw)
}
template <class S>
Vector<S> scale_exponent(Vector<S> scale) {
  LADNN_AVX512(_mm512_getexp, scale.raw)
}
template <class S>
Vector<S> rough_reciprocal(Vector<S> x) {
  LADNN_AVX512(_mm512_rcp14, x.raw)
}
template <class S>
Vector<S> rough_rsqrt(Vector<S> x) {
  LADNN_AVX512(_mm512_rsqrt14, x.raw)
}
template <class S>
Vector<S> load_first(const S* from, int count) {
  LADNN_AVX512(_mm512_maskz_loadu, (1U << count) - 1, from)
}
#undef LADNN_AVX512

template <class S>
void store_first(S* to, int count, Vector<S> x) {
  if constexpr (sizeof(S) == 4) {
    _mm512_mask_storeu_ps(to, (1U << count) - 1, x.raw);
  } else {
    _mm512_mask_storeu_pd(to, (1U << count) - 1, x.raw);
  }
}

/// Bit i is lane i.
template <class S>
unsigned bits_of(Mask<S> mask) {
  return mask.bits.data;
}

// Newton's steps from 14 bits are faster than the divider, which is half as wide as the vector.
template <class S>
Vector<S> reciprocal(Vector<S> x) {
  const auto refine = [&](Vector<S> r) { return fma(r, fma(-x, r, Vector<S>(1)), r); };
  const Vector<S> r = refine(rough_reciprocal(x));
  return sizeof(S) == 4 ? r : refine(r);
}
template <class S>
Vector<S> rsqrt(Vector<S> x) {
  const auto refine = [&](Vector<S> r) {
    return fma(Vector<S>(0.5) * r, fma(-(x * r), r, Vector<S>(1)), r);
  };
  const Vector<S> r = refine(rough_rsqrt(x));
  return sizeof(S) == 4 ? r : refine(r);
}

#else

/// Not fused on SSE2.
template <class S>
Vector<S> fma(Vector<S> a, Vector<S> b, Vector<S> c) {
  return Vector<S>::of(xsimd::fma(a.batch(), b.batch(), c.batch()));
}
/// fma(-a, b, c), for where the compiler would spend a register on -a.
template <class S>
Vector<S> fnma(Vector<S> a, Vector<S> b, Vector<S> c) {
  return Vector<S>::of(xsimd::fnma(a.batch(), b.batch(), c.batch()));
}
template <class S>
Vector<S> reciprocal(Vector<S> x) {
  return Vector<S>::of(S(1) / x.batch());
}
template <class S>
Vector<S> rsqrt(Vector<S> x) {
  return Vector<S>::of(S(1) / xsimd::sqrt(x.batch()));
}

// A small whole number added to 2^kFractionBits lies in the low bits of the sum.
template <class S>
Vector<S> scale_exponent(Vector<S> scale) {
  using V = Vector<S>;
  const V whole = V::power(V::kFractionBits);
  return V::of_bits(scale.bits() >> V::kFractionBits | whole.bits()) - (whole + V(V::kBias));
}
template <class S>
Vector<S> ldexp(Vector<S> x, Vector<S> exponent) {
  using V = Vector<S>;
  const V bias = V::power(V::kFractionBits) + V(V::kBias), limit(2 * V::kBias - 2);
  exponent = -max(-max(exponent, -limit), -limit);
  const V half = exponent * V(0.5) + bias, rest = exponent - (half - bias) + bias;
  return x * V::of_bits(half.bits() << V::kFractionBits) *
         V::of_bits(rest.bits() << V::kFractionBits);
}

#ifdef __AVX2__
template <class S>
unsigned bits_of(Mask<S> mask) {
  if constexpr (sizeof(S) == 4) {
    return _mm256_movemask_ps(mask.bits);
  } else {
    return _mm256_movemask_pd(mask.bits);
  }
}
template <class S>
__m256i first_lanes(int count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(count * static_cast<int>(sizeof(S) / 4)),
                            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
template <class S>
Vector<S> load_first(const S* from, int count) {
  const __m256 part =
      _mm256_maskload_ps(reinterpret_cast<const float*>(from), first_lanes<S>(count));
  return Vector<S>::of(typename Vector<S>::Values(part));
}
template <class S>
void store_first(S* to, int count, Vector<S> x) {
  _mm256_maskstore_ps(reinterpret_cast<float*>(to), first_lanes<S>(count), __m256(x.raw));
}
#else
template <class S>
unsigned bits_of(Mask<S> mask) {
  const Vector<S> flags = select(mask, Vector<S>(1), Vector<S>(0));
  unsigned bits = 0;
  for (int i = 0; i < Vector<S>::kWidth; ++i) bits |= unsigned{flags.raw[i] != 0} << i;
  return bits;
}
template <class S>
Vector<S> load_first(const S* from, int count) {
  Vector<S> x(0);
  LADNN_UNROLL
  for (int i = 0; i < Vector<S>::kWidth; ++i) x.raw[i] = i < count ? from[i] : 0;
  return x;
}
template <class S>
void store_first(S* to, int count, Vector<S> x) {
  LADNN_UNROLL
  for (int i = 0; i < Vector<S>::kWidth; ++i) {
    if (i < count) to[i] = x.raw[i];
  }
}
#endif

#endif

/// At any alignment, and converting if the elements are pivots or `info`.
template <class S, class Element>
Vector<S> load_all(const Element* from) {
  Raw<Element, Vector<S>::kWidth> elements;
  std::memcpy(&elements, from, sizeof(elements));
  return Vector<S>::of(__builtin_convertvector(elements, typename Vector<S>::Values));
}
template <class S, class Element>
void store_all(Element* to, Vector<S> x) {
  const auto elements = __builtin_convertvector(x.raw, Raw<Element, Vector<S>::kWidth>);
  std::memcpy(to, &elements, sizeof(elements));
}

/// The lanes among which any shuffle of two vectors is cheap: on AVX2, only each half.
template <class S, class Element>
inline constexpr int kSpan = Vector<S>::kWidth /
                             (Isa::kBytes == 32 && std::is_same_v<S, Element> ? 2 : 1);

/// As `load_all`, with each span `step` elements after the one before.
template <class S, class Element>
Vector<S> load_spans(const Element* from, [[maybe_unused]] int step) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  if constexpr (std::is_same_v<S, Element>) {
    const __m256 both = _mm256_loadu2_m128(reinterpret_cast<const float*>(from + step),
                                           reinterpret_cast<const float*>(from));
    return Vector<S>::of(typename Vector<S>::Values(both));
  }
#endif
  return load_all<S>(from);
}
template <class S, class Element>
void store_spans(Element* to, [[maybe_unused]] int step, Vector<S> x) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  if constexpr (std::is_same_v<S, Element>) {
    return _mm256_storeu2_m128(reinterpret_cast<float*>(to + step), reinterpret_cast<float*>(to),
                               __m256(x.raw));
  }
#endif
  store_all(to, x);
}

// Pivots move as the bits of Float32 values, which take half a vector if S is double.
template <class S>
Vector<S> load_first(const int32_t* from, int count) {
  const Vector<float> bits = load_first(reinterpret_cast<const float*>(from), count);
  return load_all<S>(reinterpret_cast<const int32_t*>(&bits));
}
template <class S>
void store_first(int32_t* to, int count, Vector<S> x) {
  Vector<float> bits(0);
  store_all(reinterpret_cast<int32_t*>(&bits), x);
  store_first(reinterpret_cast<float*>(to), count, bits);
}

}  // namespace ladnn::cpu::LADNN_ISA
