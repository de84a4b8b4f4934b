// A SIMD vector with the operations of `lanes/real.h`. This folder is compiled once for each
// instruction set, and LADNN_ISA names the namespace that keeps the copies apart.
#pragma once

// GCC 12 warns about its own AVX-512 header.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#include <xsimd/xsimd.hpp>
#pragma GCC diagnostic pop

#include "cpu/kernel.h"

// Unrolling is what keeps a lane's small arrays in registers.
#undef LADNN_UNROLL
#define LADNN_UNROLL _Pragma("GCC unroll 16")

#include "lanes/complex.h"

namespace ladnn::cpu::LADNN_ISA {

#ifdef __AVX512F__
using Arch = xsimd::avx512f;  // xsimd 8 cannot compile its later subsets
#else
using Arch = xsimd::default_arch;
#endif

/// The compiler's own vector type, which has the shuffles and casts that xsimd lacks.
template <class S, int Count>
using Raw [[gnu::vector_size(Count * sizeof(S))]] = S;

template <class S>
struct Mask {
  xsimd::batch_bool<S, Arch> bits;

  friend Mask operator!(Mask a) { return {~a.bits}; }
  friend Mask operator&(Mask a, Mask b) { return {a.bits & b.bits}; }
  friend Mask operator|(Mask a, Mask b) { return {a.bits | b.bits}; }
  friend bool any(Mask a) { return xsimd::any(a.bits); }
};

template <class S>
struct Vector {
  using Batch = xsimd::batch<S, Arch>;
  using Register = typename Batch::register_type;
  static constexpr int kWidth = Batch::size;
  static_assert(kWidth * sizeof(S) == Isa::kBytes, "the compiler's flags must match LADNN_ISA");
  using Values = Raw<S, kWidth>;
  using Bits = Raw<std::conditional_t<sizeof(S) == 4, uint32_t, uint64_t>, kWidth>;

  Values raw;

  Vector() = default;
  explicit Vector(S value) : raw(of(Batch(value)).raw) {}
  static Vector of(Values values) {
    Vector result;
    result.raw = values;
    return result;
  }
  static Vector of(Batch batch) { return of(Values(Register(batch))); }
  static Vector of_bits(Bits bits) { return of(Values(bits)); }
  Batch batch() const { return Register(raw); }
  Bits bits() const { return Bits(raw); }

  // The compiler folds its own negation into a fused multiply-add.
  friend Vector operator-(Vector a) { return of(-a.raw); }
  friend Vector operator+(Vector a, Vector b) { return of(a.batch() + b.batch()); }
  friend Vector operator-(Vector a, Vector b) { return of(a.batch() - b.batch()); }
  friend Vector operator*(Vector a, Vector b) { return of(a.batch() * b.batch()); }
  friend Mask<S> operator==(Vector a, Vector b) { return {a.batch() == b.batch()}; }
  // xsimd's own is false for NaN on some instruction sets.
  friend Mask<S> operator!=(Vector a, Vector b) { return !(a == b); }
  friend Mask<S> operator<(Vector a, Vector b) { return {a.batch() < b.batch()}; }
  friend Mask<S> operator<=(Vector a, Vector b) { return {a.batch() <= b.batch()}; }
  friend Mask<S> operator>(Vector a, Vector b) { return b < a; }
  friend Mask<S> operator>=(Vector a, Vector b) { return b <= a; }

  friend Vector select(Mask<S> first, Vector a, Vector b) {
    return of(xsimd::select(first.bits, a.batch(), b.batch()));
  }
  friend Vector abs(Vector x) { return of_bits(x.bits() & ~sign_bit()); }
  friend Vector max(Vector a, Vector b) { return of(xsimd::max(a.batch(), b.batch())); }
  friend Vector copysign(Vector size, Vector sign) {
    return of_bits(abs(size).bits() | (sign.bits() & sign_bit()));
  }
  // xsimd's own is wrong for a subnormal double.
  friend Vector log(Vector x) {
    constexpr S kLift = 0x1p64, kLogOfLift = 44.361419555836499803;
    const Mask<S> low = x < Vector(std::numeric_limits<S>::min());
    return of(xsimd::log(select(low, x * Vector(kLift), x).batch())) -
           select(low, Vector(kLogOfLift), Vector(0));
  }
  // The C library's are accurate over the whole range.
  friend Vector exp(Vector x) {
    for (int i = 0; i < kWidth; ++i) x.raw[i] = std::exp(S{x.raw[i]});
    return x;
  }
  friend Vector pow(Vector x, Vector exponent) {
    for (int i = 0; i < kWidth; ++i) x.raw[i] = std::pow(S{x.raw[i]}, S{exponent.raw[i]});
    return x;
  }

  friend Vector unit_scale(Vector x) {
    const Bits exponent = x.bits() & power(kBias + 1).bits();
    return max(of_bits(power(kBias).bits() - exponent), power(1 - kBias));
  }
  friend Vector inverse_scale(Vector scale) {
    return max(of_bits(power(kBias).bits() - scale.bits()), Vector(lanes::kTiny<S> / 2));
  }

  static constexpr int kBias = std::numeric_limits<S>::max_exponent - 1;
  static constexpr int kFractionBits = std::numeric_limits<S>::digits - 1;
  static Vector power(int exponent) {
    return of_bits((Bits{} + static_cast<unsigned>(exponent + kBias)) << kFractionBits);
  }
  static Bits sign_bit() { return Vector(S(-0.0)).bits(); }
};

/// The lane's value for an element type S.
template <class S>
struct ValueOf {
  using type = Vector<S>;
};
template <class R>
struct ValueOf<std::complex<R>> {
  using type = lanes::Complex<Vector<R>>;
};

}  // namespace ladnn::cpu::LADNN_ISA

template <class S>
struct ladnn::lanes::ScalarOf<ladnn::cpu::LADNN_ISA::Vector<S>> {
  using type = S;
};

#include "cpu/simd/instructions.h"
