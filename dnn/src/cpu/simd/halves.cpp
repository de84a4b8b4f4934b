// The conversions of `common/half.h`, in loops that the compiler vectorises for this set.
#include "cpu/kernel.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace ladnn::cpu {
namespace {

template <Storage kStorage>
void widen_all(const uint16_t* from, int64_t count, float* to) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) to[i] = HalfFormat{kStorage}.widen(from[i]);
}

template <Storage kStorage>
bool narrow_all(const float* from, int64_t count, uint16_t* to) {
  uint16_t infinite = 0;
#pragma omp simd reduction(| : infinite)
  for (int64_t i = 0; i < count; ++i) {
    const uint16_t half = HalfFormat{kStorage}.narrow(from[i]);
    infinite |= HalfFormat{kStorage}.is_infinite(half);
    to[i] = half;
  }
  return infinite;
}

#ifdef __AVX2__
// F16C converts eight numbers with one instruction. The loops take the rest.
[[gnu::target("f16c"), gnu::flatten]] void widen_float16(const uint16_t* from, int64_t count,
                                                         float* to) {
  for (; count >= 8; count -= 8, from += 8, to += 8) {
    _mm256_storeu_ps(to, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
  }
  widen_all<Storage::Float16>(from, count, to);
}

[[gnu::target("f16c"), gnu::flatten]] bool narrow_float16(const float* from, int64_t count,
                                                          uint16_t* to) {
  const __m256 size_bits = _mm256_castsi256_ps(_mm256_set1_epi32(INT32_MAX));
  const __m256 first_too_large = _mm256_set1_ps(65520);
  __m256 infinite = _mm256_setzero_ps();
  for (; count >= 8; count -= 8, from += 8, to += 8) {
    __m256 x = _mm256_loadu_ps(from);
    infinite = _mm256_or_ps(
        infinite, _mm256_cmp_ps(_mm256_and_ps(x, size_bits), first_too_large, _CMP_GE_OQ));
    // Every NaN becomes `HalfFormat::kNaN`.
    x = _mm256_blendv_ps(x, size_bits, _mm256_cmp_ps(x, x, _CMP_UNORD_Q));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
  }
  return narrow_all<Storage::Float16>(from, count, to) || _mm256_movemask_ps(infinite);
}
#else
constexpr auto& widen_float16 = widen_all<Storage::Float16>;
constexpr auto& narrow_float16 = narrow_all<Storage::Float16>;
#endif

}  // namespace

template <class Isa>
[[gnu::flatten]] void Conversions<Isa>::widen(Storage storage, const uint16_t* from, int64_t count,
                                              float* to) {
  if (storage == Storage::Float16) return widen_float16(from, count, to);
  widen_all<Storage::BFloat16>(from, count, to);
}

template <class Isa>
[[gnu::flatten]] bool Conversions<Isa>::narrow(Storage storage, const float* from, int64_t count,
                                               uint16_t* to) {
  if (storage == Storage::Float16) return narrow_float16(from, count, to);
  return narrow_all<Storage::BFloat16>(from, count, to);
}

template struct Conversions<LADNN_ISA::Isa>;

}  // namespace ladnn::cpu
