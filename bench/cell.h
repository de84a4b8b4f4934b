// One measurement, as plain data.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "ladnn/handle.h"
#include "matrix_source.h"

namespace ladnn::bench {

/// Departures from an operator's default `Param`, as bits.
enum Variant : unsigned {
  kValues = 1 << 0,
  kFull = 1 << 1,
  kROnly = 1 << 2,
  kUpper = 1 << 3,
  kRight = 1 << 4,
  kTranspose = 1 << 5,
  kAdjoint = 1 << 6,
  kUnit = 1 << 7,
  kBroadcast = 1 << 8,
  kSubset = 1 << 9,
  kLog = 1 << 10,
  kExp = 1 << 11,
  kPower = 1 << 12,
  kRotation = 1 << 13,
  kLeft = 1 << 14,
  kUOnly = 1 << 15,
};

enum class Storage { RowMajor, Transposed, Strided };

// The command line's words, in the order of the values or bits that they name.
inline constexpr std::array kVariantNames{
    "values",    "full",   "r-only", "upper", "right", "transpose", "adjoint", "unit",
    "broadcast", "subset", "log",    "exp",   "power", "rotation",  "left",    "u-only"};
inline constexpr std::array kTypeNames{"f32", "f64", "c64", "c128", "f16", "bf16"};
inline constexpr std::array kTypes{DType::Float32,    DType::Float64, DType::Complex64,
                                   DType::Complex128, DType::Float16, DType::BFloat16};
inline constexpr std::array kBackendNames{"naive", "cpu", "cuda"};
inline constexpr std::array kSpectrumNames{"gaussian", "rank-deficient", "clustered"};
inline constexpr std::array kStorageNames{"row-major", "transposed", "strided"};

template <class Enum, size_t Count>
const char* name_of(Enum value, const std::array<const char*, Count>& names) {
  return names.at(static_cast<size_t>(value));
}

struct Subject;

struct Cell {
  const Subject* subject = nullptr;
  unsigned variant = 0;
  DType dtype = DType::Float32;
  int64_t m = 0, n = 0, batch = 0;
  /// The number of right-hand sides, or 0 if the operator has none.
  int64_t rhs = 0;
  HandleType backend = HandleType::NAIVE;
  std::string algorithm;
  Spectrum spectrum = Spectrum::Gaussian;
  Storage storage = Storage::RowMajor;
  bool races_rivals = true;
  /// The most matrices whose error ratios are checked.
  int64_t most_checked = 16;
  /// Measures the host's time in `exec` rather than the time to finish.
  bool host_overhead = false;
  bool is_random = false;
  /// For a size between two targets: the index of the next larger target among the run's cells.
  std::optional<size_t> larger_cell;

  bool has(Variant bit) const { return (variant & bit) != 0; }
  int64_t size() const { return std::max(m, n); }
  bool has_16_bits() const { return dtype != compute_dtype(dtype); }
  const char* type_name() const {
    return kTypeNames.at(std::ranges::find(kTypes, dtype) - kTypes.begin());
  }
  /// Such as `upper+adjoint`; empty for the default.
  std::string variant_name() const;
  /// Such as `solve/f32/32x32/16384/rhs=1`; defaults are left out.
  std::string label() const;
};

}  // namespace ladnn::bench
