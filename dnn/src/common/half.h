// Float16 and BFloat16, which are only stored: loads widen them to float, and stores round to them.
#pragma once

#include <cstring>

#include "common/algorithm.h"

namespace ladnn {

/// The memory behind a view whose storage is not `Native`.
template <class T>
LADNN_PORTABLE auto halves(const Matrices<T>& view) {
  using Half = std::conditional_t<std::is_const_v<T>, const uint16_t, uint16_t>;
  return Matrices<Half>{reinterpret_cast<Half*>(view.data),
                        view.rows,
                        view.cols,
                        view.row_stride,
                        view.col_stride,
                        view.conjugate,
                        view.storage,
                        view.batch};
}

/// Conversions of one of the two formats.
struct HalfFormat {
  Storage storage;
  /// In both formats.
  static constexpr uint16_t kNaN = 0x7fff;

  LADNN_PORTABLE uint16_t infinity() const { return storage == Storage::Float16 ? 0x7c00 : 0x7f80; }
  LADNN_PORTABLE bool is_infinite(uint16_t half) const { return (half & 0x7fff) == infinity(); }
  /// The largest relative error of `narrow`.
  double roundoff() const { return storage == Storage::Float16 ? 0x1p-11 : 0x1p-8; }

  LADNN_PORTABLE float widen(uint16_t half) const {
    if (storage == Storage::BFloat16) return from_bits(uint32_t{half} << 16);
#ifdef __CUDA_ARCH__
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(half));
    return wide;
#else
    const uint32_t size = half & 0x7fffU, sign = (half & 0x8000U) << 16;
    if (size < 0x400) return from_bits(sign | to_bits(static_cast<float>(size) * 0x1p-24F));
    return from_bits(sign | ((size << 13) + ((size < 0x7c00 ? 112U : 224U) << 23)));
#endif
  }

  /// To nearest, with ties to even.
  LADNN_PORTABLE uint16_t narrow(float wide) const {
#ifdef __CUDA_ARCH__
    uint16_t half, brain;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(wide));
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(brain) : "f"(wide));
    return storage == Storage::Float16 ? half : brain;
#else
    const uint32_t size = to_bits(wide) & 0x7fffffffU, sign = to_bits(wide) >> 16 & 0x8000U;
    const auto rounded = [](uint32_t bits, int dropped) {
      return (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
    };
    if (size > 0x7f800000U) return kNaN;
    if (storage == Storage::BFloat16) return sign | rounded(size, 16);
    // The last digit of 0.5 has the weight of a subnormal's, so this sum does the rounding.
    if (size < 113U << 23) return sign | (to_bits(from_bits(size) + 0.5F) - to_bits(0.5F));
    return sign | std::min<uint32_t>(rounded(size - (112U << 23), 13), infinity());
#endif
  }

 private:
  static LADNN_PORTABLE float from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof(value));
    return value;
  }
  static LADNN_PORTABLE uint32_t to_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
  }
};

/// Calls `f` with the number 1, as a tensor of this floating type stores it.
template <template <class> class Complex, class F>
void dispatch_one(DType dtype, F f) {
  if (dtype != compute_dtype(dtype)) return f(HalfFormat{storage_of(dtype)}.narrow(1));
  dispatch_dtype<Complex>(dtype, [&]<class T>(T) { f(T(1)); });
}

/// A 16-bit call's outputs but `info`. A result that was finite may overflow as it is stored, and
/// is then withdrawn.
struct HalfResults {
  struct Output {
    void* data = nullptr;
    /// Entries for each matrix; 0 if there is no such output.
    int64_t size = 0;
    bool is_integer = false, may_be_infinite = false;
    int32_t first_when_failed = 0;
  };
  static constexpr int kCount = Signature::kMaxOutputs - 1;

  HalfFormat format{};
  Output outputs[kCount];

  /// Has no outputs unless the problem's are 16-bit.
  static HalfResults of(const Problem& problem);

  /// Workers `rank` of `workers` give matrix `index` the outputs of a failure.
  LADNN_PORTABLE void withdraw(int64_t index, int64_t rank = 0, int64_t workers = 1) const {
    LADNN_NO_UNROLL
    for (const Output& output : outputs) {
      LADNN_NO_UNROLL
      for (int64_t i = rank; i < output.size; i += workers) {
        const int64_t at = index * output.size + i;
        if (output.is_integer) {
          static_cast<int32_t*>(output.data)[at] =
              output.first_when_failed + static_cast<int32_t>(i);
        } else {
          static_cast<uint16_t*>(output.data)[at] = HalfFormat::kNaN;
        }
      }
    }
  }
};

}  // namespace ladnn
