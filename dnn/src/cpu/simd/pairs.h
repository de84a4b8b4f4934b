// A vector of complex numbers as they lie in memory, and the functions that let a `Sheet` treat it
// like a real one. Its arithmetic rounds exactly as that of `lanes::Complex`.
#pragma once

#include "cpu/simd/transpose.h"
#include "lanes/looped/grid.h"

namespace ladnn::cpu::LADNN_ISA {

/// A real value that goes with these fills both lanes of its pair.
template <class R>
struct Pairs {
  using V = Vector<R>;
  static constexpr int kWidth = V::kWidth / 2;

  V parts;

  Pairs() = default;
  explicit Pairs(V re) : parts(shuffle<Alternate>(re, V(0))) {}
  explicit Pairs(const std::complex<R>& z) {
    if constexpr (sizeof(z) == sizeof(double)) {
      double both = 0;
      std::memcpy(&both, &z, sizeof(both));
      parts = V::of(typename V::Values(Vector<double>(both).raw));
    } else {
#if defined(__AVX512F__)
      parts.raw = _mm512_maskz_broadcast_f64x2(0xff, _mm_loadu_pd(reinterpret_cast<const R*>(&z)));
#elif defined(__AVX2__)
      parts.raw = _mm256_broadcast_pd(reinterpret_cast<const __m128d*>(&z));
#else
      parts = shuffle<Alternate>(V(z.real()), V(z.imag()));
#endif
    }
  }
  static Pairs of(V parts) {
    Pairs result;
    result.parts = parts;
    return result;
  }

  friend V real(Pairs z) { return shuffle<Within<0, 0>>(z.parts, z.parts); }
  friend V imag(Pairs z) { return shuffle<Within<1, 1>>(z.parts, z.parts); }
  friend lanes::Complex<V> planar(Pairs z) { return {real(z), imag(z)}; }
  friend V abs1(Pairs z) { return abs(z.parts) + abs(z.swapped()); }
  friend V abs_max(Pairs z) { return lanes::abs_max(planar(z)); }
  friend V abs2(Pairs z) { return lanes::abs2(planar(z)); }
  friend V add_abs2(V sum, Pairs z) { return lanes::add_abs2(sum, planar(z)); }

  friend Pairs conj(Pairs z) { return of(negate(z.parts, false, true)); }
  friend Pairs conj_if(bool conjugate, Pairs z) { return of(negate(z.parts, false, conjugate)); }
  friend Pairs select(Mask<R> first, Pairs a, Pairs b) {
    return of(select(first, a.parts, b.parts));
  }
  friend Pairs operator-(Pairs a) { return of(-a.parts); }
  friend Pairs operator+(Pairs a, Pairs b) { return of(a.parts + b.parts); }
  friend Pairs operator-(Pairs a, Pairs b) { return of(a.parts - b.parts); }
  friend Pairs operator*(Pairs a, V b) { return of(a.parts * b); }
  friend Pairs operator*(Pairs a, Pairs b) {
    return of(fma(real(a), b.parts, negate(imag(a) * b.swapped(), true, false)));
  }
  friend Pairs mul_add(Pairs a, Pairs b, Pairs c) {
    return of(fma(real(a), b.parts, fma(negate(imag(a), true, false), b.swapped(), c.parts)));
  }
  /// c - a * b, or with conj(b). The signs go on `a`, which loops use many times.
  friend Pairs fnma(Pairs a, Pairs b, Pairs c, bool conjugate = false) {
    return of(fnma(negate(real(a), false, conjugate), b.parts,
                   fnma(negate(imag(a), !conjugate, false), b.swapped(), c.parts)));
  }

 private:
  struct Alternate {
    static constexpr unsigned at(unsigned i) { return i + i % 2 * V::kWidth; }
  };
  template <unsigned First, unsigned Second>
  struct Within {
    static constexpr unsigned at(unsigned i) { return i / 2 * 2 + (i % 2 ? Second : First); }
  };

  V swapped() const { return shuffle<Within<1, 0>>(parts, parts); }
  static V negate(V x, bool re, bool im) {
    const V signs = shuffle<Alternate>(V(re ? R(-0.0) : R(0)), V(im ? R(-0.0) : R(0)));
    return V::of_bits(x.bits() ^ signs.bits());
  }
};

template <class S>
using RealPart = decltype(std::real(S{}));
/// A vector of neighbouring elements of type S.
template <class S>
using Packed = std::conditional_t<std::is_same_v<S, RealPart<S>>, Vector<S>, Pairs<RealPart<S>>>;

template <class R>
Vector<R>& parts_of(Vector<R>& x) {
  return x;
}
template <class R>
Vector<R>& parts_of(Pairs<R>& z) {
  return z.parts;
}

template <class R>
R entry(Vector<R> x, int k) {
  return x.raw[k];
}
template <class R>
std::complex<R> entry(Pairs<R> z, int k) {
  return {z.parts.raw[2 * k], z.parts.raw[2 * k + 1]};
}

template <class R>
Vector<R> fnma(Vector<R> a, Vector<R> b, Vector<R> c, bool /*conjugate*/) {
  return fnma(a, b, c);
}

/// As a lane holds it.
template <class R>
Vector<R> planar(Vector<R> x) {
  return x;
}

template <class R>
void transpose_square(Vector<R> (&x)[Vector<R>::kWidth]) {
  transpose(x);
}
template <class R>
void transpose_square(Pairs<R> (&z)[Pairs<R>::kWidth]) {
  constexpr int kWidth = Pairs<R>::kWidth;
  using Wide = Vector<double>;
  Wide v[kWidth];
  LADNN_UNROLL
  for (int i = 0; i < kWidth; ++i) v[i] = Wide::of(Wide::Values(z[i].parts.raw));
  if constexpr (kWidth == Wide::kWidth) {
    transpose(v);
  } else {
    LADNN_UNROLL
    for (int round = 1; round < kWidth; round *= 2) {
      Wide next[kWidth];
      LADNN_UNROLL
      for (int i = 0; i < kWidth / 2; ++i) {
        next[i] = shuffle<Unzip<2, 0>>(v[2 * i], v[2 * i + 1]);
        next[i + kWidth / 2] = shuffle<Unzip<2, 1>>(v[2 * i], v[2 * i + 1]);
      }
      LADNN_UNROLL
      for (int i = 0; i < kWidth; ++i) v[i] = next[i];
    }
  }
  LADNN_UNROLL
  for (int i = 0; i < kWidth; ++i) z[i].parts.raw = typename Vector<R>::Values(v[i].raw);
}

}  // namespace ladnn::cpu::LADNN_ISA

namespace ladnn::lanes {

template <class R>
struct RealOf<cpu::LADNN_ISA::Pairs<R>> {
  using type = cpu::LADNN_ISA::Vector<R>;
};
template <class R>
inline constexpr int kTileWidth<cpu::LADNN_ISA::Pairs<R>> = 4;

}  // namespace ladnn::lanes
