#include "support/half.h"

namespace ladnn::test {
namespace {

// In each binade, bit patterns count up evenly; the subnormals continue the lowest binade's steps.
struct Format {
  explicit Format(DType dtype)
      : fraction_bits(-std::ilogb(limits_of(dtype).epsilon)),
        least_exponent(std::ilogb(limits_of(dtype).tiny)),
        steps(1 << fraction_bits),
        infinity(0x8000 - steps) {}

  int fraction_bits, least_exponent, steps, infinity;
};

}  // namespace

Real decode_half(uint16_t bits, DType dtype) {
  const Format format(dtype);
  const int size = bits % 0x8000, binade = std::max(size / format.steps - 1, 0);
  const Real sign = bits < 0x8000 ? 1 : -1;
  if (size > format.infinity) return std::numeric_limits<Real>::quiet_NaN();
  if (size == format.infinity) return sign * HUGE_VALL;
  return std::ldexp(sign * (size - binade * format.steps),
                    format.least_exponent + binade - format.fraction_bits);
}

uint16_t encode_half(Real value, DType dtype) {
  const Format format(dtype);
  if (std::isnan(value)) return 0x7fff;
  const Real size = std::min(std::fabs(value), 2 * limits_of(dtype).huge);
  const int exponent = std::max(size == 0 ? INT32_MIN : std::ilogb(size), format.least_exponent);
  const auto count = static_cast<int>(std::rint(std::ldexp(size, format.fraction_bits - exponent)));
  const int bits = (exponent - format.least_exponent) * format.steps + count;
  return std::min(bits, format.infinity) + (std::signbit(value) ? 0x8000 : 0);
}

}  // namespace ladnn::test
