// Random matrices in which each element is a pure function of its position. So the host and a GPU
// can fill any layout in any order, and both sides of a race get the same numbers.
#pragma once

#include <cmath>
#include <cstdint>

#include "common/half.h"

namespace ladnn::bench {

enum class Structure {
  General,
  Hermitian,
  Definite,  ///< Hermitian and near the identity, so each triangle is well conditioned too
  Pivots,    ///< a column of row swaps
  Tau,       ///< a column of scalars that make the General matrix's reflectors unitary
};

enum class Spectrum {
  Gaussian,
  RankDeficient,  ///< half of full rank
  Clustered,      ///< half of the values lie within the square root of epsilon of 1
};

struct MatrixSource {
  int64_t rows = 0, cols = 0;
  DType dtype = DType::Float32;
  Structure structure = Structure::General;
  Spectrum spectrum = Spectrum::Gaussian;
  uint64_t seed = 0;
  /// For `Structure::Tau`: the rows of the matrix that holds the reflectors.
  int64_t reflector_rows = 0;
};

/// Where a batch goes; strides are in elements.
struct Destination {
  void* ptr = nullptr;
  int64_t count = 0, batch_stride = 0, row_stride = 0, col_stride = 0;
};

class RandomMatrix {
 public:
  struct Value {
    double re = 0, im = 0;
  };

  LADNN_PORTABLE RandomMatrix(const MatrixSource& source, int64_t item)
      : source_(source), key_(mix(mix(source.seed) + item)) {}

  LADNN_PORTABLE Value at(int64_t i, int64_t j) const {
    if (source_.structure == Structure::Pivots) {
      return {static_cast<double>(i + 1 + bits(kDense, i, 0) % (source_.rows - i))};
    }
    if (source_.structure == Structure::Tau) return tau(i);
    if (source_.structure == Structure::General) return general(i, j);
    const Value lower = i < j ? general(j, i) : general(i, j);
    if (i == j) return {lower.re * scale() + (is_shifted() ? 1 : 0)};
    return {lower.re * scale(), (i < j ? -lower.im : lower.im) * scale()};
  }

 private:
  enum Stream { kDense, kLeftFactor, kRightFactor };
  static constexpr double kPerUnit = 1 / 4294967296.0, kTwoPi = 6.283185307179586;

  // The output function of SplitMix64.
  static LADNN_PORTABLE uint64_t mix(uint64_t x) {
    x += 0x9E3779B97F4A7C15;
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
    return x ^ (x >> 31);
  }
  LADNN_PORTABLE uint64_t bits(Stream stream, uint64_t i, uint64_t j) const {
    return mix(key_ + (static_cast<uint64_t>(stream) << 62) + (i << 31) + j);
  }
  /// Two independent numbers in (0, 1).
  LADNN_PORTABLE Value uniform(Stream stream, int64_t i, int64_t j) const {
    const uint64_t x = bits(stream, i, j);
    return {(static_cast<uint32_t>(x) + 0.5) * kPerUnit,
            (static_cast<uint32_t>(x >> 32) + 0.5) * kPerUnit};
  }
  /// By Box and Muller's method, with variance 1.
  LADNN_PORTABLE Value gaussian(int64_t i, int64_t j) const {
    const Value u = uniform(kDense, i, j);
    const double radius = sqrt((is_complex(source_.dtype) ? -1 : -2) * log(u.re));
    const double angle = kTwoPi * u.im;
    return {radius * cos(angle), is_complex(source_.dtype) ? radius * sin(angle) : 0};
  }
  /// An element of X * Y^H, for X and Y with half as many columns as full rank needs.
  LADNN_PORTABLE Value low_rank(int64_t i, int64_t j, Stream right) const {
    const int64_t full = source_.rows < source_.cols ? source_.rows : source_.cols;
    const double imaginary = is_complex(source_.dtype) ? 1 : 0;
    Value sum;
    for (int64_t k = 0; k < full / 2; ++k) {
      const Value u = uniform(kLeftFactor, i, k), v = uniform(right, j, k);
      const Value x{2 * u.re - 1, (2 * u.im - 1) * imaginary};
      const Value y{2 * v.re - 1, (2 * v.im - 1) * imaginary};
      sum = {sum.re + x.re * y.re + x.im * y.im, sum.im + x.im * y.re - x.re * y.im};
    }
    return sum;
  }
  LADNN_PORTABLE Value general(int64_t i, int64_t j) const {
    if (source_.spectrum == Spectrum::Gaussian) return gaussian(i, j);
    if (source_.spectrum == Spectrum::RankDeficient) {
      return low_rank(i, j, source_.structure == Structure::General ? kRightFactor : kLeftFactor);
    }
    const double width = real_dtype(source_.dtype) == DType::Float64 ? 1.5e-8 : 3e-4;
    const double noise = width / (2 * sqrt(static_cast<double>(source_.rows + source_.cols)));
    const Value gram = low_rank(i, j, kLeftFactor), g = gaussian(i, j);
    return {gram.re + noise * g.re + (i == j ? 1 : 0), gram.im + noise * g.im};
  }
  LADNN_PORTABLE Value tau(int64_t j) const {
    double squares = 1;
    for (int64_t i = j + 1; i < source_.reflector_rows; ++i) {
      const Value v = gaussian(i, j);
      squares += v.re * v.re + v.im * v.im;
    }
    return {2 / squares};
  }
  LADNN_PORTABLE bool is_shifted() const {
    return source_.structure == Structure::Definite && source_.spectrum == Spectrum::Gaussian;
  }
  // A Gaussian Hermitian matrix has a norm near 2 sqrt(n); the rest is for its tail.
  LADNN_PORTABLE double scale() const {
    return is_shifted() ? 1 / (3 * sqrt(static_cast<double>(source_.rows)) + 8) : 1;
  }

  MatrixSource source_;
  uint64_t key_;
};

template <class Real>
LADNN_PORTABLE void store_value(RandomMatrix::Value value, bool complex, void* base,
                                int64_t offset) {
  Real* element = static_cast<Real*>(base) + (complex ? 2 : 1) * offset;
  element[0] = static_cast<Real>(value.re);
  if (complex) element[1] = static_cast<Real>(value.im);
}

/// Writes element `index` of the count * rows * cols that a batch has.
LADNN_PORTABLE void generate_element(const MatrixSource& source, const Destination& to,
                                     int64_t index) {
  const int64_t j = index % source.cols, i = index / source.cols % source.rows;
  const int64_t item = index / source.cols / source.rows;
  const int64_t offset = item * to.batch_stride + i * to.row_stride + j * to.col_stride;
  const RandomMatrix::Value value = RandomMatrix(source, item).at(i, j);
  if (source.dtype == DType::Int32) {
    store_value<int32_t>(value, false, to.ptr, offset);
  } else if (source.dtype != compute_dtype(source.dtype)) {
    static_cast<uint16_t*>(to.ptr)[offset] =
        HalfFormat{storage_of(source.dtype)}.narrow(static_cast<float>(value.re));
  } else if (real_dtype(source.dtype) == DType::Float32) {
    store_value<float>(value, is_complex(source.dtype), to.ptr, offset);
  } else {
    store_value<double>(value, is_complex(source.dtype), to.ptr, offset);
  }
}

}  // namespace ladnn::bench
