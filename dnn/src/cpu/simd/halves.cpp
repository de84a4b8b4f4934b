// The conversions of `common/half.h`, in loops that the compiler vectorises for this set.
#include "cpu/kernel.h"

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

}  // namespace

template <class Isa>
[[gnu::flatten]] void Conversions<Isa>::widen(Storage storage, const uint16_t* from, int64_t count,
                                              float* to) {
  if (storage == Storage::Float16) return widen_all<Storage::Float16>(from, count, to);
  widen_all<Storage::BFloat16>(from, count, to);
}

template <class Isa>
[[gnu::flatten]] bool Conversions<Isa>::narrow(Storage storage, const float* from, int64_t count,
                                               uint16_t* to) {
  if (storage == Storage::Float16) return narrow_all<Storage::Float16>(from, count, to);
  return narrow_all<Storage::BFloat16>(from, count, to);
}

template struct Conversions<LADNN_ISA::Isa>;

}  // namespace ladnn::cpu
