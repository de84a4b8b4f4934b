// alpha * op(a) + beta * op(b) in one pass. Threads walk the output in order; when a large input
// lies the other way round, blocks turn tiles of it in shared memory.
#include "cuda/crossovers.h"
#include "cuda/launch.cuh"
#include "cuda/own_algorithms.h"
#include "cuda/warp.cuh"
#include "ladnn/oprs/matrix_add.h"

namespace ladnn::cuda {
namespace {

constexpr int kThreads = 256, kPerThread = 4, kTileSide = 32, kTileRowStep = kThreads / kTileSide;

template <class T>
struct Term {
  Matrices<const T> matrices;
  T weight;
  bool is_used, is_column_major;
  /// Laid out as the output is, so that the output's offsets serve.
  bool is_in_order;

  LADNN_DEVICE T weighted(T x) const {
    x = lanes::conj_if(matrices.conjugate, x);
    // A real weight must not mix the parts: 0 * Inf would spoil the other one.
    return lanes::imag(weight) == 0 ? x * lanes::real(weight) : x * weight;
  }
};

template <class T>
struct Sum {
  Term<T> terms[2];
  T* dst;
  int64_t rows, cols, count;
};

template <class T>
__global__ void __launch_bounds__(kThreads) add_in_order(const __grid_constant__ Sum<T> sum) {
  const int64_t first = int64_t{block_index()} * kThreads * kPerThread + thread_index();
  T values[kPerThread][2];
  LADNN_UNROLL
  for (int k = 0; k < kPerThread; ++k) {
    const int64_t at = first + int64_t{k} * kThreads;
    LADNN_UNROLL
    for (int t = 0; t < 2; ++t) {
      const Matrices<const T>& src = sum.terms[t].matrices;
      values[k][t] = lanes::zero<T>();
      if (at >= sum.count || !sum.terms[t].is_used) continue;
      const T* element = src.data + at;
      if (!sum.terms[t].is_in_order) {
        const int64_t line = at / sum.cols, index = line / sum.rows;
        element = src.at(index) + src.offset(line - index * sum.rows, at - line * sum.cols);
      }
      values[k][t] = *element;
    }
  }
  LADNN_UNROLL
  for (int k = 0; k < kPerThread; ++k) {
    const int64_t at = first + int64_t{k} * kThreads;
    if (at < sum.count)
      sum.dst[at] = sum.terms[0].weighted(values[k][0]) + sum.terms[1].weighted(values[k][1]);
  }
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    add_in_tiles(const __grid_constant__ Sum<T> sum, int tiles_down, int tiles_across) {
  const int index = block_index() / tiles_across / tiles_down;
  const int64_t top = int64_t{block_index() / tiles_across % tiles_down} * kTileSide;
  const int64_t left = int64_t{block_index() % tiles_across} * kTileSide;
  const int fast = thread_index() % kTileSide, slow = thread_index() / kTileSide;
  auto* tiles = shared_memory<T[kTileSide][kTileSide + 1]>();
  LADNN_UNROLL
  for (int t = 0; t < 2; ++t) {
    const Term<T>& term = sum.terms[t];
    const T* matrix = term.matrices.at(index);
    LADNN_UNROLL
    for (int step = 0; step < kTileSide; step += kTileRowStep) {
      const int i = term.is_column_major ? fast : slow + step,
                j = term.is_column_major ? slow + step : fast;
      const bool wanted = term.is_used && top + i < sum.rows && left + j < sum.cols;
      tiles[t][i][j] = wanted ? matrix[term.matrices.offset(top + i, left + j)] : lanes::zero<T>();
    }
  }
  sync_block();
  LADNN_UNROLL
  for (int i = slow; i < slow + kTileSide; i += kTileRowStep) {
    if (top + i >= sum.rows || left + fast >= sum.cols) break;
    sum.dst[(index * sum.rows + top + i) * sum.cols + left + fast] =
        sum.terms[0].weighted(tiles[0][i][fast]) + sum.terms[1].weighted(tiles[1][i][fast]);
  }
}

template <class T>
struct Elementwise {
  static Term<T> make_term(const Matrices<const T>& matrices, std::complex<double> weight) {
    Term<T> term{
        matrices, lanes::constant<T>(weight.real()), matrices.rows > 0,
        std::abs(matrices.col_stride) > std::abs(matrices.row_stride),
        matrices.is_packed() && matrices.col_stride == 1 && matrices.row_stride == matrices.cols};
    if constexpr (lanes::kIsComplex<T>) term.weight.im = static_cast<lanes::Real<T>>(weight.imag());
    return term;
  }

  static void run(const Problem& problem) {
    const auto& param = problem.param<MatrixAdd>();
    const Matrices<T> dst = problem.output<T>(0);
    const Sum<T> sum{{make_term(problem.input<T>(0).apply(param.op_a), param.alpha),
                      make_term(problem.input<T>(1).apply(param.op_b), param.beta)},
                     dst.data,
                     dst.rows,
                     dst.cols,
                     problem.batch_size() * dst.rows * dst.cols};
    const bool turns = sum.terms[0].is_column_major || sum.terms[1].is_column_major;
    if (turns && problem.min_side() >= crossovers::kSideForTiledAdd) {
      const int64_t down = ceil_div(dst.rows, kTileSide), across = ceil_div(dst.cols, kTileSide);
      launch(
          backend_of(problem), add_in_tiles<T>,
          {problem.batch_size() * down * across, kThreads, sizeof(T[2][kTileSide][kTileSide + 1])},
          sum, static_cast<int>(down), static_cast<int>(across));
    } else {
      launch(backend_of(problem), add_in_order<T>,
             {ceil_div(sum.count, int64_t{kThreads} * kPerThread), kThreads}, sum);
    }
  }
};

}  // namespace

Algorithms matrix_add_algorithms() {
  return {
      algorithm<Elementwise>("elementwise", Attribute::CAPTURABLE | Attribute::BATCH_INVARIANT)};
}

}  // namespace ladnn::cuda
