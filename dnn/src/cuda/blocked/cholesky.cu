// Cholesky past 32 x 32. "block" gives each row of a matrix a thread. "tiled" is left-looking, with
// a launch for each block column and a warp for each tile. Only the diagonal tiles are kept up to
// date, so that the launch which completes one can also factor it.
#include "cuda/blocked/common.h"
#include "cuda/blocked/tile_solve.cuh"
#include "cuda/launch.cuh"
#include "cuda/staging/status.cuh"

namespace ladnn::cuda::blocked {
namespace {

/// A lower triangle in shared memory, and a row of it for each thread of the block.
template <class T, int N>
class RowCholesky {
 public:
  LADNN_DEVICE RowCholesky(Rows<T> rows, int n, bool conjugate) : rows_(rows), n_(n) {
    if (row_ < n) rows[row_][row_] = T(lanes::real(rows[row_][row_]));
    strip_.read(rows[row_], row_ < n ? row_ + 1 : 0, conjugate);
  }

  LADNN_DEVICE bool has_non_finite() const { return lanes::has_non_finite(strip_.a); }

  /// `scratch` holds two columns. `first` is where the triangle starts in its matrix. An overflow
  /// in a row spoils its minor.
  LADNN_DEVICE void factor(T* scratch, uint32_t* rank, int first) {
    const int width = smaller(n_, (warp_index() + 1) * kWarpSize);
    bool positive = true;
    LADNN_NO_UNROLL
    for (int k = 0; k < n_; ++k) {
      T* column = scratch + k % 2 * N;
      const bool live = row_ >= k && row_ < n_;
      if (live) column[row_ - k] = lanes::conj(strip_.a[0]);
      sync();
      if (k >= width) continue;
      const Real<T> minor = lanes::real(column[0]);
      const lanes::Root<Real<T>> root(minor);
      const T entry = strip_.a[0] * root.inverse;
      if (live) rows_[row_][k] = row_ == k ? T(root.value) : entry;
      if (row_ == k) positive = minor > 0;
      strip_.eliminate(column, entry * root.inverse, width - k);
    }
    if (!positive) staging::report(rank, Fault::BadDiagonal, first + row_ + 1);
    sync();
  }

  LADNN_DEVICE void store(Window<T> dst) const {
    for_each_entry(dst, warp_index(), kInWarp ? 1 : warp_count(), [&](int i, int j, T& entry) {
      entry = j <= i ? lanes::conj_if(dst.conjugate, rows_[i][j]) : lanes::zero<T>();
    });
  }

 private:
  static constexpr bool kInWarp = N <= kWarpSize;
  static LADNN_DEVICE void sync() { kInWarp ? sync_warp() : sync_block(); }

  const int row_ = thread_index();
  Rows<T> rows_;
  int n_;
  Strip<T, N> strip_;
};

/// Factors the leading n x n block.
template <class T, int N>
__global__ void __launch_bounds__(round_up(N, kWarpSize))
    factor_in_block(const __grid_constant__ CholeskyTask<T> task, int n,
                    const __grid_constant__ staging::Ending ending) {
  const int matrix = block_index();
  auto* const first_pack = block_memory<Pack<uint32_t>>();
  const staging::BlockStatus status(ending, matrix, first_pack->items[0]);
  T* scratch = reinterpret_cast<T*>(first_pack + 1);
  const Rows<T> rows{scratch + 2 * N, pitch_for<T>(n)};
  for_each_entry(whole(task.src, matrix).block(0, 0, n, n), [&](int i, int j, const T& entry) {
    if (j <= i) copy_async(rows[i] + j, &entry);
  });
  await_copies();
  sync_block();
  RowCholesky<T, N> cholesky(rows, n, task.src.conjugate);
  if (cholesky.has_non_finite()) status.report(Fault::NonFinite);
  cholesky.factor(scratch, status.rank, 0);
  cholesky.store(whole(task.dst, matrix).block(0, 0, n, n));
  status.end();
}

/// Solves for the tiles below the diagonal tile at `first`, which is already factored.
template <class T>
__global__ void __launch_bounds__(kMostTileThreads)
    advance_tiles(const __grid_constant__ CholeskyTask<T> task, int first, int tiles,
                  uint32_t* ranks) {
  await_kernel_ahead();
  // The blocks that go on to factor take longest, so they come first.
  const int count = static_cast<int>(gridDim.x) / tiles, rest = block_index() - count;
  const int matrix = rest < 0 ? block_index() : rest / (tiles - 1);
  const int row = first + kTile * (rest < 0 ? 1 : 2 + rest % (tiles - 1));
  auto& memory = *block_memory<StepMemory<T>>();
  const Window<const T> src = whole(task.src, matrix);
  const Window<T> dst = whole(task.dst, matrix);

  if (leads_block()) memory.tile.fetch(src.block(row, first, kTile, kTile).transposed());
  const bool bad_input =
      solve_step<T>(memory, src.conjugate, dst.conjugated(), false,
                    dst.block(row, 0, kTile, dst.cols).transposed(), first, kTile)
          .bad_right_side;
  if (bad_input) staging::report(ranks + matrix, Fault::NonFinite);
  for_each_entry(dst.block(first, row, kTile, kTile),
                 [](int /*i*/, int /*j*/, T& entry) { entry = lanes::zero<T>(); });
  if (!leads_block()) return;

  const Window<T> diagonal = dst.block(row, row, kTile, kTile);
  const Window<const T> before = first == 0 ? src.block(row, row, kTile, kTile) : diagonal;
  const Rows<T> rows = memory.second_tile.rows();
  memory.second_tile.fetch(before);
  TileProduct<T> product(false, true);
  product.add(memory.tile, memory.tile, kTile);
  await_copies();
  sync_warp();
  if (first == 0 && RowCholesky<T, kTile>(rows, diagonal.rows, false).has_non_finite()) {
    staging::report(ranks + matrix, Fault::NonFinite);
  }
  sync_warp();
  product.subtract_from(memory.second_tile, before.conjugate);
  if (row > first + kTile)
    return for_each_entry(diagonal, 0, 1, [&](int i, int j, T& entry) {
      entry = lanes::conj_if(dst.conjugate, rows[i][j]);
    });

  RowCholesky<T, kTile> cholesky(rows, diagonal.rows, false);
  cholesky.factor(memory.tile.at[0], ranks + matrix, row);
  cholesky.store(diagonal);
}

template <class T>
class TiledCholesky {
 public:
  static const char* decline(const Problem& problem) {
    return decline_outside(problem, INT32_MAX / 2, "its sides must fit 30 bits");
  }
  static BatchRange preferred(const Problem& problem) {
    return crossovers::batched_range(crossovers::kTiledCholesky, problem);
  }
  static int64_t tiles(const Problem& problem) { return ceil_div(problem.rows(), kTile); }

  bool split = false;

  TiledCholesky(const Problem& problem, WorkspaceBundle& bundle, int64_t leading = kTile)
      : problem_(problem), leading_(static_cast<int>(leading)) {
    if (leading < problem.rows()) status_ = Status(bundle, problem.batch());
    limit_blocks(bundle, problem, tiles_in(problem.rows()));
  }

  void run() const {
    const CudaBackend& backend = backend_of(problem_);
    const auto task = task_of<Cholesky, T>(problem_);
    const int64_t count = problem_.batch_size();
    status_.clear(backend);
    with_strip_class<T>(leading_, [&](auto strip_class) {
      constexpr int kLength = length_in_class<T>(strip_class);
      const size_t entries = kPackSize<T> + 2 * kLength + leading_ * pitch_for<T>(leading_);
      launch(backend, factor_in_block<T, kLength>,
             {count, round_up(leading_, kWarpSize), entries * sizeof(T)}, task, leading_,
             staging::Ending(problem_, status_));
    });
    for (int first = 0; first + leading_ < problem_.rows(); first += kTile) {
      const int tiles = tiles_in(problem_.rows() - first) - 1;
      launch(backend, advance_tiles<T>, tile_grid<T>(count * tiles, split), task, first, tiles,
             status_.ranks);
    }
    staging::finish(problem_, status_);
  }

 private:
  const Problem& problem_;
  Status status_;
  int leading_;
};

template <class T>
struct BlockCholesky : TiledCholesky<T> {
  static const char* decline(const Problem& problem) {
    return decline_outside(problem, kLongestStrip<T>, "a row must fit a thread's registers");
  }
  static BatchRange preferred(const Problem& problem) {
    return problem.rows() <= crossovers::kLargestBlockCholesky ? kAlwaysPreferred : kNeverPreferred;
  }

  BlockCholesky(const Problem& problem, WorkspaceBundle& bundle)
      : TiledCholesky<T>(problem, bundle, problem.rows()) {}
};

}  // namespace

template <>
Algorithms algorithms<Cholesky>() {
  return {algorithm<BlockCholesky>("block", kAttributes), Split<TiledCholesky>::entry(),
          algorithm<TiledCholesky>("tiled", kAttributes)};
}

}  // namespace ladnn::cuda::blocked
