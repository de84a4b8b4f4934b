// Real determinants up to 4 x 4 by Laplace's expansion over 2 x 2 minors. Kahan's fused form gives
// each minor to an ulp, however much cancels in it, which plain cofactors do not. Where the sum
// cancels too much, or leaves the range, the matrix is eliminated instead.
#pragma once

#include "lanes/lu.h"

namespace ladnn::lanes {

/// Of columns i and j in two rows. `fma` must be fused.
template <class V, int N>
V minor_of(const V (&top)[N], const V (&bottom)[N], int i, int j) {
  const V rounded = top[j] * bottom[i];
  return fma(top[i], bottom[j], -rounded) + fma(-top[j], bottom[i], rounded);
}

template <class V>
struct Expansion {
  V sum{0};
  /// Of the terms. Each factor counts as at least `kFloor`, which covers any underflow inside it.
  V size{0};

  template <int N>
  explicit Expansion(const V (&a)[N][N]) {
    const auto lower = [&](int i, int j) { return minor_of(a[N - 2], a[N - 1], i, j); };
    if constexpr (N == 2) {
      add(V(1), lower(0, 1));
    } else if constexpr (N == 3) {
      LADNN_UNROLL
      for (int i = 0; i < 3; ++i) add(a[0][i], lower((i + 1) % 3, (i + 2) % 3));
    } else {
      LADNN_UNROLL
      for (int i = 0; i < 3; ++i) {
        const int j = 1 + (i + 1) % 3, k = 1 + (i + 2) % 3;
        add(minor_of(a[0], a[1], 0, i + 1), lower(j, k));
        add(minor_of(a[0], a[1], j, k), lower(0, i + 1));
      }
    }
  }

  /// Up to 3 x 3 the error is within elimination's bound, and the limit only leaves exact zeros to
  /// it. At 4 x 4 the terms can exceed the sum by the condition number's square.
  auto is_sound(int side) const {
    return abs(sum) > size * V(side < 4 ? 64 * kEpsilon<V> : Scalar<V>(1.0 / 256));
  }

 private:
  static constexpr Scalar<V> kFloor = sizeof(Scalar<V>) == 4 ? 0x1p-50 : 0x1p-480;

  void add(V x, V y) {
    sum = fma(x, y, sum);
    size = fma(abs(x) + V(kFloor), abs(y) + V(kFloor), size);
  }
};

/// For matrices of exactly N x N.
template <int N, class Lane, class S>
auto run_by_minors(Lane& lane, const DetTask<S, S>& task) {
  using V = typename Lane::template Value<S>;
  V a[N][N];
  lane.load(task.src, a);
  const Expansion<V> det(a);
  const auto sound = det.is_sound(N);
  const bool eliminates = any(!sound);
  const Status<V> status = eliminates ? run<N>(lane, task) : Status<V>{};
  const auto store = [&](const Matrices<S>& dst, V value) {
    if (eliminates) {
      V eliminated;
      lane.load(dst.template as<const S>(), eliminated);
      value = select(sound, value, eliminated);
    }
    lane.store(dst, value);
  };
  if (task.logabsdet.cols) store(task.logabsdet, log(abs(det.sum)));
  store(task.value, task.logabsdet.cols ? copysign(V(1), det.sum) : det.sum);
  return status;
}

}  // namespace ladnn::lanes
