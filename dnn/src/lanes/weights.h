// What the matrix functions put in place of eigenvalues and singular values. The values come from
// a matrix that was multiplied by a power of two, `scale`, and so are at most about its size.
#pragma once

#include "lanes/arrays.h"

namespace ladnn::lanes {

template <class V>
inline constexpr Scalar<V> kRoom = 0x1p-24;

/// A power or an exponential may overflow where the matrix function, which spreads it over many
/// entries, does not. A matrix's weights all carry the least `room_for` of its eigenvalues.
template <class S, class V>
LADNN_PORTABLE V room_for(const HermitianFunctionTask<S>& task, V w, V scale) {
  using Function = HermitianFunction::Function;
  if (task.function != Function::Power && task.function != Function::Exp) return V(1);
  const V x = max(w * inverse_scale(scale), constant<V>(task.floor));
  // Bounds on the base-2 logarithm of the result.
  const V binade = constant<V>(task.exponent > 0) - scale_exponent(unit_scale(x));
  const V size = task.function == Function::Exp ? x * V(1.5) : binade * constant<V>(task.exponent);
  const auto is_large = size > constant<V>(std::numeric_limits<Scalar<V>>::max_exponent - 16);
  return select(is_large, V(kRoom<V>), V(1));
}

/// room * f(w / scale), where `largest` is the largest modulus among the matrix's w.
template <class S, class V>
LADNN_PORTABLE V function_of(const HermitianFunctionTask<S>& task, V w, V largest, V scale,
                             Status<V>& status, V room = V(1)) {
  using Function = HermitianFunction::Function;
  const V unscale = inverse_scale(scale), floor = constant<V>(task.floor), zero(0), one(1);
  const V x = max(w * unscale, floor);
  // With room to make, the root of the result is found first.
  const V part = select(room == one, one, V(0.5));
  const auto complete = [&](V found) { return select(room == one, found, found * room * found); };
  if (task.function == Function::Exp) return complete(exp(x * part));

  // The eigenvalue is first * second, which keeps its digits where it is out of the type's range.
  const V range = select(max(w * unscale, -V(kHuge<V>)) > floor, abs(x), one);
  const auto in_range = select(range > V(kHuge<V>), zero, range) >= V(kTiny<V>);
  V first = select(in_range, x, w);
  const bool is_power = task.function == Function::Power;
  if (!is_power || task.exponent != std::trunc(task.exponent)) {
    status.report(max(w, floor * scale) < -constant<V>(task.rounding) * largest,
                  kInfoOutsideDomain);
    first = max(first, zero);
  }
  const V second = select(select(in_range, zero, first) == zero, one, unscale);
  if (task.function == Function::Sqrt) return square_root(first) * square_root(second);
  if (!is_power || task.exponent < 0) status.report(first == zero, kInfoOutsideDomain);
  const auto logarithm = [&] { return log(select(first == zero, one, abs(first))) + log(second); };
  if (!is_power) return logarithm();

  const auto exponent = static_cast<Scalar<V>>(task.exponent);
  V power = pow(abs(first), V(exponent) * part);
  if (any(second != one)) {
    const V rest = pow(second, V(exponent) * part);
    power = select(rest == zero, zero, power * rest);
  }
  power = complete(power);
  if (task.exponent / 2 != std::trunc(task.exponent / 2))
    power = select(first < zero, -power, power);
  if (exponent == task.exponent) return power;
  // What rounding took from the exponent shows in the power of a large or small number.
  return fma(power, constant<V>(task.exponent - exponent) * logarithm(), power);
}

/// 1 / s, or 0 for a singular value that counts as zero.
template <class V>
LADNN_PORTABLE V cut_reciprocal(V s, V largest, double rcond) {
  return select(s > constant<V>(rcond) * largest, Divisor<V>(s).divide(V(1)), V(0));
}

/// Multiplies by `up` / `down`, two results of `unit_scale`, whose quotient may be out of range.
template <class V>
struct Rescale {
  V first, second;

  LADNN_PORTABLE Rescale(V up, V down) {
    const auto opposed = scale_exponent(up) * scale_exponent(down) > V(0);
    first = select(opposed, up * inverse_scale(down), up);
    second = select(opposed, V(1), inverse_scale(down));
  }
  template <class T>
  LADNN_PORTABLE T operator()(T x) const {
    return x * first * second;
  }
};

/// A product of weights, and how fast its angle grows with that of the least value's weight.
template <class T>
struct Turn {
  T phase = constant<T>(1);
  Real<T> slope = Real<T>(0);

  LADNN_PORTABLE Turn operator*(Turn other) const {
    return {phase * other.phase, slope + other.slope};
  }
};

/// The unit weights that make left * diag(weights) * right^H the nearest matrix of determinant 1.
/// Among real ones, only the least value's can be -1. Complex ones maximise the sum of s *
/// cos(angle), so s * sin(angle) is the same for all. The sum of the angles is then concave in the
/// least value's, and Newton's method climbs to it from zero without overshooting.
template <class T>
class RotationWeights {
  using V = Real<T>;

 public:
  /// `det` is that of left * right^H. `others(f)` is the product of f(s) over all singular values
  /// but the least, and `any_of(mask)` spans the lanes that must keep in step.
  template <class Others, class AnyOf>
  LADNN_PORTABLE RotationWeights(T det, V least, Others others, AnyOf any_of) : least_(least) {
    if constexpr (kIsComplex<T>) {
      direction_ = copysign(V(1), -det.im);
      const T target = unit({det.re, abs(det.im)});
      for (int step = 0;; ++step) {
        const Turn<T> rest = others([&](V s) { return turn(s); });
        last_ = unit(target * conj(rest.phase));
        const T gap = last_ * conj(guess_);
        const V chord = square_root(abs2(last_ - guess_));
        const auto short_of_it =
            select(max(gap.im, -gap.re) > V(0), chord, V(0)) > V(4 * kEpsilon<V>);
        if (!any_of(short_of_it) || step == kMostSteps) break;
        // The tangent of half the step. Concavity bounds the slope from below.
        const V tangent = chord * reciprocal(max(V(1) + rest.slope, chord * V(0.25)) * V(2));
        const T half{V(1), tangent};
        guess_ = select(short_of_it, unit(guess_ * half * half), guess_);
      }
    } else {
      last_ = copysign(V(1), det);
    }
  }

  LADNN_PORTABLE T of_least() const { return directed(last_); }
  LADNN_PORTABLE T of_other(V s) const {
    if constexpr (kIsComplex<T>) {
      return directed(turn(s).phase);
    } else {
      return constant<T>(1);
    }
  }

 private:
  // Where the slope vanishes at the answer, the gap still shrinks over threefold in a step.
  static constexpr int kMostSteps = 48;

  static LADNN_PORTABLE T unit(T z) { return z * rsqrt(abs2(z)); }
  LADNN_PORTABLE T directed(T z) const {
    if constexpr (kIsComplex<T>) z.im = z.im * direction_;
    return z;
  }
  LADNN_PORTABLE Turn<T> turn(V s) const {
    const V ratio = Divisor<V>(s).divide(least_), c = real(guess_), d = imag(guess_);
    const V cosine = square_root(fma(c, c, (V(1) - ratio) * (V(1) + ratio) * d * d));
    return {{cosine, ratio * d}, Divisor<V>(cosine).divide(ratio * c)};
  }

  V least_, direction_ = V(1);
  T guess_ = constant<T>(1), last_ = constant<T>(1);
};

/// A power of two that moves only extremes, so that a substitution has room for its sums.
template <class V>
LADNN_PORTABLE V moderate_scale(V largest) {
  const V room(kEpsilon<V>);
  return select(largest > V(kHuge<V>) * room, room,
                select(largest < V(kTiny<V> / kEpsilon<V>), V(1 / kEpsilon<V>), V(1)));
}

}  // namespace ladnn::lanes
