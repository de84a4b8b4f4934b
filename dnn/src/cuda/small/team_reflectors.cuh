// Householder reflectors in a team. A reflector is made with an entry for each thread, and applied
// from shared memory, padded with zeros, to a whole vector in each thread's registers.
#pragma once

#include "cuda/small/team.cuh"
#include "lanes/reflector.h"

namespace ladnn::cuda {

template <int N>
inline constexpr int kStageSteps = N < 16 ? 4 : 8;

/// Calls `step(k, from)` for k below `count`. Only `from`, the multiple of the stage length at or
/// below k, is unrolled: finished entries are still skipped, in a fraction of the code.
template <int N, bool Backward = false, class Step>
LADNN_DEVICE void for_each_step(int count, Step step) {
  LADNN_UNROLL
  for (int stage = 0; stage < N; stage += kStageSteps<N>) {
    const int from = Backward ? N - kStageSteps<N> - stage : stage;
    const int to = count < from + kStageSteps<N> ? count : from + kStageSteps<N>;
    LADNN_NO_UNROLL
    for (int i = from; i < to; ++i) step(Backward ? from + to - 1 - i : i, from);
  }
}

/// Entry `lane` of a reflector's vector, given what is stored there.
template <class T>
LADNN_DEVICE T reflector_entry(int lane, int head, T stored) {
  return lane > head ? stored : lanes::constant<T>(lane == head);
}

/// The reflector that clears what the threads after `head` hold.
template <class T>
struct TeamReflector : lanes::Reflector<T> {
  T entry;

  template <int N>
  LADNN_DEVICE TeamReflector(const Team<N>& team, T x, int head)
      : lanes::Reflector<T>(team.from(head, x),
                            team.sum(team.lane > head ? lanes::abs2(x) : Real<T>(0))),
        entry(reflector_entry(team.lane, head, x * this->scale)) {}
};

/// Makes the next pass read a vector again, where registers could not hold it beside the thread's.
template <class T, int N>
LADNN_DEVICE void release_registers() {
  if constexpr (sizeof(T) * N >= 256) sync_warp();
}

/// v^H * x, over the entries from `from`.
template <class T, int N>
LADNN_DEVICE T dot(const Line<T, N>& v, const T (&x)[N], int from) {
  T sums[2] = {lanes::zero<T>(), lanes::zero<T>()};
  v.visit(from, N, [&](int i, T each) {
    sums[i % 2] = lanes::mul_add(lanes::conj(each), x[i], sums[i % 2]);
  });
  return sums[0] + sums[1];
}

/// x -= v * weight
template <class T, int N>
LADNN_DEVICE void subtract_multiple(const Line<T, N>& v, T weight, T (&x)[N], int from) {
  v.visit(from, N, [&](int i, T each) { x[i] = lanes::mul_add(-each, weight, x[i]); });
}

/// x -= tau * v * (v^H * x)
template <class T, int N>
LADNN_DEVICE void reflect(const Line<T, N>& v, T tau, T (&x)[N], int from) {
  const T weight = tau * dot(v, x, from);
  release_registers<T, N>();
  subtract_multiple(v, weight, x, from);
}

/// Q = H(0) * H(1) * ..., where line k holds the vector of H(k).
template <class T, int N>
struct Reflectors {
  Tile<T, N> tile;
  Line<T, N> tau;

  LADNN_DEVICE void apply(int count, T (&x)[N]) const {
    for_each_step<N, true>(count, [&](int k, int from) { reflect(tile[k], tau[k], x, from); });
  }
  LADNN_DEVICE void apply_adjoint(int count, T (&x)[N]) const {
    for_each_step<N>(count,
                     [&](int k, int from) { reflect(tile[k], lanes::conj(tau[k]), x, from); });
  }
};

}  // namespace ladnn::cuda
