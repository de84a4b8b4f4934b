// The lanes of a crew each count the values below one point of an interval, by the signs of the
// pivots of the shifted matrix. A bidiagonal matrix stands for the tridiagonal one of order 2n that
// has its entries beside a zero diagonal, whose eigenvalues are its singular values in both signs.
#include "cuda/spectral/bisection.h"

#include <bit>

#include "cuda/blocked/transfer.cuh"
#include "cuda/spectral/band.cuh"

namespace ladnn::cuda::spectral {
namespace {

constexpr int kThreads = 128;

template <class R>
LADNN_DEVICE int values_below(R point, Band<R> band, int n, R scale, bool singular) {
  constexpr R kLeastPivot = lanes::kEpsilon<R> * lanes::kEpsilon<R>;
  R pivot = 1;
  int negative = 0;
  const auto eliminate = [&](R off, R diagonal) {
    pivot = lanes::fma(-off * off, lanes::reciprocal(pivot), diagonal - point);
    pivot = lanes::abs(pivot) < kLeastPivot ? -kLeastPivot : pivot;
    negative += pivot < 0 ? 1 : 0;
  };
  LADNN_UNROLL_BY_FOUR
  for (int i = 0; i < n; ++i) {
    const R off = i > 0 ? band.off[i - 1] * scale : 0, diagonal = band.diagonal[i] * scale;
    eliminate(off, singular ? 0 : diagonal);
    if (singular) eliminate(diagonal, 0);
  }
  return singular ? negative - n : negative;
}

/// `crew` is a power of two. Each matrix has `warps` of its own.
template <class R>
__global__ void __launch_bounds__(kThreads)
    narrow_intervals(Band<R> bands, int n, int64_t matrices, bool singular, Wanted wanted, int crew,
                     int warps, int rounds, R* values) {
  const int64_t warp = int64_t{block_index()} * (kThreads / kWarpSize) + warp_index();
  const int64_t matrix = warp / warps;
  if (matrix >= matrices) return;
  const Band<R> band{bands.diagonal + matrix * n, bands.off + matrix * n};
  const BandScale<R> scale(band, n);
  const int place = (static_cast<int>(warp % warps) * kWarpSize + lane_index()) / crew;
  const int below = singular ? n - 1 - wanted.first - place : wanted.first + place;
  const unsigned own_crew = kWholeWarp >> (kWarpSize - crew) << (lane_index() & -crew);

  // Scaled entries are under 2. The ends are points that were tried, so rounding cannot lose a
  // value, and two values either share an interval or have theirs in order.
  R low = singular ? 0 : -8, high = 8;
  const R share = lanes::reciprocal(static_cast<R>(crew + 1));
  LADNN_NO_UNROLL
  for (int round = 0; round < rounds; ++round) {
    const R point = lanes::fma((high - low) * share, static_cast<R>(lane_index() % crew + 1), low);
    const bool is_low = values_below(point, band, n, scale.factor, singular) <= below;
    const int lows = __popc(ballot(is_low) & own_crew);
    const R last_low = shuffle(point, lows + crew - 1, crew),
            first_high = shuffle(point, lows, crew);
    low = lows > 0 ? last_low : low, high = lows < crew ? first_high : high;
  }
  if (place < wanted.count && lane_index() % crew == 0) {
    values[matrix * wanted.count + place] = (low + high) / 2 * scale.undo;
  }
}

}  // namespace

template <class R>
void bisect(const CudaBackend& backend, Band<R> band, int n, int64_t matrices, bool singular,
            Wanted wanted, R* values) {
  const int64_t spare = backend.limits().multiprocessors *
                        crossovers::kSecularThreadsForMultiprocessor / 2 / matrices;
  const auto crew = static_cast<int>(std::bit_floor(static_cast<uint64_t>(
      std::clamp<int64_t>(std::max<int64_t>(spare, kWarpSize) / wanted.count, 1, kWarpSize))));
  const auto warps = static_cast<int>(ceil_div(int64_t{wanted.count} * crew, kWarpSize));
  // From a width of 16 to half an epsilon.
  const auto rounds =
      static_cast<int>(std::ceil(std::log(32.0 / lanes::kEpsilon<R>) / std::log(crew + 1.0)));
  launch(backend, narrow_intervals<R>, {ceil_div(matrices * warps * kWarpSize, kThreads), kThreads},
         band, n, matrices, singular, wanted, crew, warps, rounds, values);
}

template void bisect(const CudaBackend&, Band<float>, int, int64_t, bool, Wanted, float*);
template void bisect(const CudaBackend&, Band<double>, int, int64_t, bool, Wanted, double*);

}  // namespace ladnn::cuda::spectral
