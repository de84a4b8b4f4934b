// One root of the secular equation 1 + sum of weight / (pole - root) = 0. The root is held as an
// offset from the nearer pole, so that its distance from every pole is accurate. Each step fits
// the two poles around it to the value and two derivatives (Gragg's scheme), which converges
// cubically from the middle of the interval.
#pragma once

#include "cuda/warp.cuh"
#include "lanes/arithmetic.h"

namespace ladnn::cuda::spectral {

/// Neighbouring lanes that share the sums for one index.
struct Crew {
  int size, place;

  template <class V, class Combine>
  LADNN_DEVICE V combine(V value, Combine both) const {
    LADNN_NO_UNROLL
    for (int bit = 1; bit < size; bit *= 2) value = both(value, shuffle_xor(value, bit));
    return value;
  }
  template <class V>
  LADNN_DEVICE V sum(V value) const {
    return combine(value, [](V a, V b) { return a + b; });
  }
  /// Calls `visit(j)` for this lane's part of [first, end).
  template <class Visit>
  LADNN_DEVICE void for_each(int first, int end, Visit visit) const {
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    for (int j = first + place; j < end; j += size) visit(j);
  }
};

/// a - b; for singular values, whose equation is in the squares, a^2 - b^2.
template <bool kSquares, class R>
LADNN_DEVICE R gap(R a, R b) {
  return kSquares ? (a - b) * (a + b) : a - b;
}

template <class R>
struct alignas(2 * sizeof(R)) Pole {
  R at, weight;
};

template <class R, bool kSquares>
class SecularRoot {
 public:
  R origin, offset;
  bool converged;

  /// The root above the pole `lower`. It lies below the pole `upper` if `bounded`, and else within
  /// `all_weights`. The whole warp calls this; lanes that are not `wanted` only keep it company.
  LADNN_DEVICE SecularRoot(const Pole<R>* poles, int first, int end, Crew crew, bool wanted,
                           R lower, R upper, bool bounded, R all_weights)
      : origin(lower), converged(!wanted) {
    R other = gap<kSquares>(upper, lower);
    offset = bounded ? other / 2 : all_weights;
    const R farthest = R(1.5) * offset;
    LADNN_NO_UNROLL
    for (int step = 0; step < kMostSteps && ballot(!converged) != 0; ++step) {
      Sums sums = evaluate(poles, first, converged ? first : end, crew);
      if (converged) continue;
      if (step == 0 && bounded && sums.value < 0) {
        origin = upper, offset = -offset, other = -other;
        sums.slope = -sums.slope;
      }
      const R factor = next_factor(sums, bounded ? offset * lanes::reciprocal(other - offset) : 0);
      // Rounding errors of long sums can exceed the first bound, so it grows.
      const bool is_noise = lanes::abs(sums.value) <= lanes::kEpsilon<R> * R(1 + step) * sums.size;
      converged = is_noise || lanes::abs(factor - 1) < kLastChange;
      if (is_noise && !(lanes::abs(factor - 1) < R(0.125))) continue;
      const R size = lanes::max(lanes::abs(offset) * factor, kNearest);
      offset = lanes::copysign(size < farthest ? size : farthest, offset);
    }
  }

  LADNN_DEVICE R value() const {
    return kSquares ? lanes::square_root(lanes::fma(origin, origin, offset)) : origin + offset;
  }

 private:
  static constexpr int kMostSteps = 100;
  /// Its cube is below epsilon, so a step of this relative size leaves no error to speak of.
  static constexpr R kLastChange = sizeof(R) == 4 ? 0x1p-9 : 0x1p-19;
  static constexpr R kNearest = lanes::kTiny<R> / lanes::kEpsilon<R>;

  /// The function, the sum of its terms' sizes, and its derivatives in units of the offset.
  struct Sums {
    R value, size, slope, bend;
  };

  LADNN_DEVICE Sums evaluate(const Pole<R>* poles, int first, int end, Crew crew) const {
    Sums sums{};
    crew.for_each(first, end, [&](int j) {
      const Pole<R> pole = poles[j];
      const R inverse = lanes::reciprocal(gap<kSquares>(pole.at, origin) - offset);
      const R term = pole.weight * inverse, ratio = offset * inverse, slope = term * ratio;
      sums = {sums.value + term, sums.size + lanes::abs(term), sums.slope + slope,
              lanes::fma(slope, ratio, sums.bend)};
    });
    LADNN_NO_UNROLL
    for (int bit = 1; bit < crew.size; bit *= 2) {
      sums = {sums.value + shuffle_xor(sums.value, bit), sums.size + shuffle_xor(sums.size, bit),
              sums.slope + shuffle_xor(sums.slope, bit), sums.bend + shuffle_xor(sums.bend, bit)};
    }
    return {1 + sums.value, 1 + sums.size, sums.slope, sums.bend};
  }

  /// The y that solves f + near (y - 1) / y + far (y - 1) / (1 - reach (y - 1)) = 0, where `reach`
  /// is the offset over its distance from the other pole.
  LADNN_DEVICE R next_factor(const Sums& sums, R reach) const {
    const R unit =
        lanes::copysign(lanes::reciprocal(lanes::abs(sums.slope) + lanes::abs(sums.value)), offset);
    const R f = sums.value * unit, slope = sums.slope * unit, bend = sums.bend * unit;
    const R near = lanes::max((reach * slope - bend) * lanes::reciprocal(1 + reach),
                              lanes::kEpsilon<R> * slope);
    const R far = lanes::max(slope - near, R(0));
    const R a = far - reach * (f + near), b = (f + near) * (1 + reach) + near * reach - far;
    const R c = near * (1 + reach), root = lanes::square_root(lanes::fma(b, b, 4 * a * c));
    // Close to 1, the change itself comes out more accurately.
    if (4 * lanes::abs(f) < slope) return 1 - 2 * f * lanes::reciprocal(2 * a + b + root);
    return b >= 0 ? 2 * c * lanes::reciprocal(b + root) : (root - b) * lanes::reciprocal(2 * a);
  }
};

}  // namespace ladnn::cuda::spectral
