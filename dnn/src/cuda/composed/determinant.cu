// Det and SlogDet at any size: scale the rows by powers of two, factor, and let a warp multiply
// each diagonal in double precision with the exponent kept apart.
#include "cuda/composed/algorithms.h"
#include "cuda/composed/factors.h"
#include "cuda/staging/warps.cuh"

namespace ladnn::cuda::composed {
namespace {

using staging::Scaling;

/// mantissa * 2^exponent
struct Product {
  using Wide = lanes::Complex<double>;
  Wide mantissa{1, 0};
  double exponent = 0;

  LADNN_DEVICE void multiply(Wide factor) {
    const double scale = lanes::unit_scale(lanes::abs_max(factor));
    mantissa = mantissa * (factor * scale);
    const double rescale = lanes::unit_scale(lanes::abs_max(mantissa));
    mantissa = mantissa * rescale;
    exponent -= lanes::scale_exponent(scale) + lanes::scale_exponent(rescale);
  }

  LADNN_DEVICE void multiply_across_warp() {
    for (int bits = kWarpSize / 2; bits > 0; bits /= 2) {
      exponent += shuffle_xor(exponent, bits);
      multiply(shuffle_xor(mantissa, bits));
    }
  }
};

template <class T>
LADNN_DEVICE T narrowed(double re, double im) {
  using R = lanes::Real<T>;
  if constexpr (lanes::kIsComplex<T>) {
    return {static_cast<R>(re), static_cast<R>(im)};
  } else {
    return static_cast<R>(re);
  }
}

template <class T>
struct Reduction {
  int64_t n, count;
  const T* lu;
  const int32_t *pivots, *lu_info, *row_magnitudes;
  /// The determinant, or its sign if `log_modulus` is there.
  T* value;
  lanes::Real<T>* log_modulus;
  int32_t* info;

  LADNN_DEVICE Product product(int64_t matrix) const {
    Product result;
    for (int64_t i = lane_index(); i < n; i += kWarpSize) {
      const int64_t row = matrix * n + i;
      const T entry = pivots[row] == i + 1 ? lu[row * n + i] : -lu[row * n + i];
      result.multiply({lanes::real(entry), lanes::imag(entry)});
      result.exponent -= lanes::scale_exponent(
          staging::scale_for<lanes::Real<T>>(row_magnitudes[row], Scaling::Target::Unit));
    }
    result.multiply_across_warp();
    return result;
  }

  LADNN_DEVICE void write(int64_t matrix, T result, double logarithm) const {
    value[matrix] = result;
    if (log_modulus) log_modulus[matrix] = static_cast<lanes::Real<T>>(logarithm);
  }
};

template <class T>
__global__ void multiply_diagonals(Reduction<T> job) {
  constexpr double kLog2 = 0.693147180559945309417, kBeyondRange = 4096;
  const int64_t matrix = staging::warp_in_grid();
  if (matrix >= job.count) return;
  const auto [mantissa, exponent] = job.product(matrix);
  if (lane_index() != 0) return;

  const int32_t info = job.lu_info[matrix];
  if (job.info) job.info[matrix] = info < 0 ? info : kInfoSuccess;
  if (info < 0) {
    job.write(matrix, lanes::not_a_number<T>(), lanes::kNaN<double>);
  } else if (info > 0) {
    job.write(matrix, lanes::zero<T>(), -std::numeric_limits<double>::infinity());
  } else if (job.log_modulus) {
    const double modulus = std::hypot(mantissa.re, mantissa.im);
    job.write(matrix, narrowed<T>(mantissa.re / modulus, mantissa.im / modulus),
              lanes::fma(exponent, kLog2, lanes::log(modulus)));
  } else {
    const double shift = std::fmin(std::fmax(exponent, -kBeyondRange), kBeyondRange);
    job.write(matrix,
              narrowed<T>(lanes::ldexp(mantissa.re, shift), lanes::ldexp(mantissa.im, shift)), 0);
  }
}

/// A warp reads each row twice, the second time from the cache. NaN passes through, for the LU to
/// find.
template <class T>
__global__ void scale_rows(Matrices<const T> from, T* to, int32_t* magnitudes, int64_t rows) {
  const int64_t row = staging::warp_in_grid();
  if (row >= rows) return;
  const int64_t matrix = row / from.rows;
  const T* entries = from.at(matrix) + (row - matrix * from.rows) * from.row_stride;
  lanes::Real<T> largest = 0;
  for (int64_t j = lane_index(); j < from.cols; j += kWarpSize) {
    largest = lanes::max(largest, lanes::abs_max(entries[j]));
  }
  const int32_t magnitude = warp_max(lanes::high_word(largest));
  if (lane_index() == 0) magnitudes[row] = magnitude;
  const auto scale = staging::scale_for<lanes::Real<T>>(magnitude, Scaling::Target::Unit);
  for (int64_t j = lane_index(); j < from.cols; j += kWarpSize) {
    to[row * from.cols + j] = lanes::conj_if(from.conjugate, entries[j]) * scale;
  }
}

template <class T>
class ScaledLU {
 public:
  ScaledLU(const Problem& problem, WorkspaceBundle& bundle, const Route& route)
      : problem_(problem),
        magnitudes_(bundle.take<int32_t>(problem.batch_size(), problem.rows())),
        scaled_(
            staging::take_row_major<T>(bundle, problem.rows(), problem.rows(), problem.batch())),
        factors_(problem, bundle, route, scaled_.template as<const T>()) {}

  void run() const {
    const CudaBackend& backend = backend_of(problem_);
    Matrices<const T> src = problem_.input<T>(0);
    if (src.col_stride != 1) {
      staging::copy(backend, src, scaled_);
      src = scaled_.template as<const T>();
    }
    const int64_t rows = problem_.batch_size() * src.rows;
    launch(backend, scale_rows<T>, staging::warp_grid(rows), src, scaled_.data, magnitudes_, rows);
    factors_.factor.run();
    const bool logarithmic = problem_.operands.size() - problem_.nr_inputs == 3;
    launch(backend, multiply_diagonals<T>, staging::warp_grid(problem_.batch_size()),
           {problem_.rows(), problem_.batch_size(), factors_.lu.data, factors_.pivots.data,
            factors_.info.data, magnitudes_, problem_.output<T>(0).data,
            logarithmic ? problem_.output<lanes::Real<T>>(1).data : nullptr, problem_.info()});
  }

 private:
  const Problem& problem_;
  int32_t* magnitudes_;
  Matrices<T> scaled_;
  Factors<T> factors_;
};

constexpr Route kScaledLU = by_default("scaled_lu"), kInvariant = invariant("scaled_lu_invariant");
constexpr Route kGetrf{"getrf", "getrf"}, kGetrfBatched{"getrfBatched", "getrfBatched"};

}  // namespace

Algorithms det_algorithms() {
  return along<ScaledLU, kScaledLU, kInvariant, kGetrf, kGetrfBatched>();
}
Algorithms slogdet_algorithms() { return det_algorithms(); }

}  // namespace ladnn::cuda::composed
