// What device code sees: qualifiers, indices, barriers, shuffles and atomics. Warp operations
// always involve the whole warp, whatever their mask.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>

#include "emulator/block.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA chose these names
#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) alignas(bytes)
// Empty, because the standard library's headers use this word inside attributes.
#define __noinline__

inline void* emulated_shared_memory() { return ladnn::emulator::shared_memory(); }

inline void __syncthreads() { count_in_block(ladnn::emulator::Purpose::Sync, false); }
inline int __syncthreads_or(int flag) {
  return count_in_block(ladnn::emulator::Purpose::Ballot, flag != 0) != 0 ? 1 : 0;
}
inline void __syncwarp(unsigned /*mask*/ = ~0U) {
  exchange_in_warp(ladnn::emulator::Purpose::Sync, 0);
}

template <class T>
T __shfl_sync(unsigned /*mask*/, T value, int source, int width = ladnn::emulator::kWarpSize) {
  using namespace ladnn::emulator;
  using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  using Promoted = decltype(+value);
  const unsigned group = threadIdx.x % kWarpSize & ~(width - 1U);
  const uint64_t* lanes = exchange_in_warp(sizeof(T) == 8 ? Purpose::Shuffle64 : Purpose::Shuffle32,
                                           std::bit_cast<Bits>(+value));
  return std::bit_cast<Promoted>(static_cast<Bits>(lanes[group | (source & (width - 1U))]));
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits) {
  return __shfl_sync(mask, value, static_cast<int>(threadIdx.x) ^ bits);
}

inline unsigned __ballot_sync(unsigned /*mask*/, int flag) {
  using namespace ladnn::emulator;
  const uint64_t* lanes = exchange_in_warp(Purpose::Ballot, flag != 0 ? 1 : 0);
  unsigned votes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) votes |= lanes[lane] << lane;
  return votes;
}
template <class T>
T __reduce_max_sync(unsigned /*mask*/, T value) {
  using namespace ladnn::emulator;
  const uint64_t* lanes = exchange_in_warp(Purpose::Reduce, value);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    value = std::max(value, static_cast<T>(lanes[lane]));
  }
  return value;
}

inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __ffs(unsigned bits) { return bits ? std::countr_zero(bits) + 1 : 0; }
inline int __clz(unsigned bits) { return std::countl_zero(bits); }

// A kernel's fibers share one host thread and switch only at barriers.
template <class T>
T atomicExch(T* address, std::type_identity_t<T> value) {
  const T old = *address;
  *address = value;
  return old;
}
template <class T>
T atomicAdd(T* address, std::type_identity_t<T> value) {
  return atomicExch(address, *address + value);
}
template <class T>
T atomicOr(T* address, std::type_identity_t<T> value) {
  return atomicExch(address, *address | value);
}
template <class T>
T atomicMin(T* address, std::type_identity_t<T> value) {
  return atomicExch(address, std::min(*address, value));
}
template <class T>
T atomicMax(T* address, std::type_identity_t<T> value) {
  return atomicExch(address, std::max(*address, value));
}
template <class T>
T atomicCAS(T* address, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return atomicExch(address, *address == expected ? value : *address);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
