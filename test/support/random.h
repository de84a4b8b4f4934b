#pragma once

#include "support/matrix.h"

namespace ladnn::test {

/// SplitMix64: cheap to seed for each matrix, and the same with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) { state_ = next(); }

  uint64_t next() {
    uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  int64_t below(int64_t end) { return static_cast<int64_t>(next() % end); }
  /// In (0, 1].
  double uniform() { return static_cast<double>((next() >> 11) + 1) * 0x1p-53; }

  Scalar gaussian(DType dtype) {
    constexpr double kTurn = 6.283185307179586;
    const double radius = std::sqrt(-2 * std::log(uniform())), angle = kTurn * uniform();
    return {radius * std::cos(angle), is_complex(dtype) ? radius * std::sin(angle) : 0};
  }
  /// Of modulus 1.
  Scalar phase(DType dtype) {
    const Scalar z = gaussian(dtype);
    return z / modulus(z);
  }

 private:
  uint64_t state_;
};

}  // namespace ladnn::test
