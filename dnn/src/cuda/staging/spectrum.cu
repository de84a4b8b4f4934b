#include "cuda/staging/spectrum.h"

#include "cuda/staging/warps.cuh"

namespace ladnn::cuda::staging {
namespace {

constexpr int kThreads = 256;

template <class R>
constexpr R kLift = 4 * lanes::kEpsilon<R>;

template <class T>
__global__ void lift_entries(T* entries, int64_t n, int64_t count) {
  using R = lanes::Real<T>;
  const int64_t i = int64_t{block_index()} * kThreads + thread_index();
  if (i >= count) return;
  if (i % (n * n) % (n + 1) == 0) {
    entries[i] = entries[i] + T(kLift<R>);
  } else if (lanes::abs_max(entries[i]) < lanes::kEpsilon<R> * lanes::kEpsilon<R>) {
    entries[i] = lanes::zero<T>();
  }
}

// A thread walks up each spectrum. NaN stays, for the store to report.
template <class R>
__global__ void settle_spectra(R* values, int64_t n, int64_t count, bool singular) {
  const int64_t matrix = int64_t{block_index()} * kThreads + thread_index();
  if (matrix >= count) return;
  R least = singular ? 0 : -lanes::kHuge<R>;
  for (int64_t i = 0; i < n; ++i) {
    R& value = values[matrix * n + (singular ? n - 1 - i : i)];
    const R own = singular ? value : value - kLift<R>;
    value = least = own <= least ? least : own;
  }
}

}  // namespace

void lift_hermitian(const Problem& problem, const Operand& matrices) {
  const int64_t n = problem.rows(), count = problem.batch_size() * n * n;
  dispatch_dtype<lanes::Complex>(problem.dtype, [&]<class T>(T) {
    launch(backend_of(problem), lift_entries<T>, {ceil_div(count, kThreads), kThreads},
           matrices.matrices.as<T>().data, n, count);
  });
}

void settle_values(const Problem& problem, const Operand& values, Spectrum spectrum) {
  const int64_t count = problem.batch_size();
  dispatch_dtype<lanes::Complex>(problem.dtype, [&]<class T>(T) {
    using R = lanes::Real<T>;
    launch(backend_of(problem), settle_spectra<R>, {ceil_div(count, kThreads), kThreads},
           values.matrices.as<R>().data, problem.min_side(), count,
           spectrum == Spectrum::SingularValues);
  });
}

}  // namespace ladnn::cuda::staging
