// Left-looking Cholesky past 32 x 32, with a launch for each block column and a warp for each tile.
// Only the diagonal tiles are kept up to date, so that the launch which completes one can also
// factor it.
#include "cuda/blocked/tile_solve.cuh"
#include "cuda/small/team_cholesky.cuh"
#include "cuda/staging/status.cuh"

namespace ladnn::cuda::blocked {
namespace {

/// A tile's rows, one for each lane.
template <class T>
LADNN_DEVICE cuda::Tile<T, kTile>& lines_of(Tile<T>& tile) {
  static_assert(sizeof(tile) == sizeof(cuda::Tile<T, kTile>));
  return reinterpret_cast<cuda::Tile<T, kTile>&>(tile);
}

/// The lane's row of the lower triangle of a Hermitian tile.
template <class T>
LADNN_DEVICE void read_lower(Tile<T>& tile, bool conjugate, T (&row)[kTile]) {
  const int lane = lane_index();
  lines_of(tile)[lane].visit(0, kTile, [&](int j, T entry) {
    if (j == lane) entry = T(lanes::real(entry));
    row[j] = j <= lane ? lanes::conj_if(conjugate, entry) : lanes::zero<T>();
  });
  sync_warp();
}

/// Factors and stores the diagonal tile at `first`, with `tile` as scratch.
template <class T>
LADNN_DEVICE void factor_diagonal(T (&row)[kTile], Tile<T>& tile, Window<T> dst, int first,
                                  uint32_t* rank) {
  const int32_t minor = factor_cholesky(Team<kTile>(1, 1), lines_of(tile), row, dst.rows);
  if (minor != 0 && lane_index() == 0) staging::report(rank, Fault::BadDiagonal, first + minor);
  sync_warp();
  lines_of(tile)[lane_index()].write(row);
  sync_warp();
  tile.rows().store(dst, 0, 1);
}

template <class T>
__global__ void __launch_bounds__(kWarpSize)
    factor_first_tile(const __grid_constant__ CholeskyTask<T> task, uint32_t* ranks) {
  await_kernel_ahead();
  const int matrix = block_index();
  Tile<T>& tile = *block_memory<Tile<T>>();
  tile.fetch(whole(task.src, matrix));
  await_copies();
  sync_warp();
  T row[kTile];
  read_lower(tile, task.src.conjugate, row);
  // This is the first kernel to meet the matrix, so it starts the status.
  const bool non_finite = ballot(lanes::has_non_finite(row)) != 0;
  if (lane_index() == 0) ranks[matrix] = non_finite ? staging::rank_of(Fault::NonFinite) : 0;
  factor_diagonal(row, tile, whole(task.dst, matrix).block(0, 0, kTile, kTile), 0, ranks + matrix);
}

/// The tile at (`top`, `first`), and what follows from it.
template <class T>
struct TileStep {
  StepMemory<T, true>& memory;
  Window<const T> src;
  Window<T> dst;
  int top, first;
  uint32_t* rank;

  /// Leaves the lane's row of the result in `x`, in the leading warp.
  LADNN_DEVICE void solve(T (&x)[kTile]) const {
    if (leads_block()) memory.tile.fetch(src.block(top, first, kTile, kTile));
    const StepFindings found = subtract_product<T>(
        memory, src.conjugate, dst.block(top, 0, kTile, first),
        dst.block(first, 0, kTile, first).transposed().conjugated(),
        [&] { memory.diagonal.load(dst.block(first, first, kTile, kTile), false); });
    if (found.bad_right_side) staging::report(rank, Fault::NonFinite);
    if (leads_block()) {
      lines_of(memory.tile)[lane_index()].read(x);
      memory.diagonal.solve(x, kTile, false, !dst.conjugate);
      lines_of(memory.tile)[lane_index()].write(x);
    }
    sync_block();
  }

  LADNN_DEVICE void store() const {
    memory.tile.rows().store(dst.block(top, first, kTile, kTile));
    const auto clear = [](int /*i*/, int /*j*/, auto& piece) { piece = {}; };
    for_each_piece(dst.block(first, top, kTile, kTile), warp_index(), warp_count(), clear, clear);
    sync_block();
  }

  /// Leaves the diagonal tile at `top`, up to date, in `memory.second_tile`.
  LADNN_DEVICE void update_diagonal(const T (&x)[kTile], bool conjugate) const {
    LADNN_UNROLL
    for (int j = 0; j < kTile; ++j) memory.tile.at[j][lane_index()] = x[j];
    sync_warp();
    TileProduct<T> product(false, true);
    product.template add<8>(memory.tile, memory.tile, kTile);
    await_copies();
    sync_warp();
    if (first == 0) {
      T row[kTile];
      read_lower(memory.second_tile, false, row);
      if (lanes::has_non_finite(row)) staging::report(rank, Fault::NonFinite);
    }
    product.subtract_from(memory.second_tile, conjugate);
  }
};

/// Solves for the tiles below the diagonal tile at `first`, which is already factored.
template <class T>
__global__ void __launch_bounds__(kMostTileThreads, kFewestTileBlocks<T>)
    advance_tiles(const __grid_constant__ CholeskyTask<T> task, int first, int tiles,
                  const __grid_constant__ staging::Ending ending) {
  await_kernel_ahead();
  const int matrix = block_index() / tiles;
  const int top = first + kTile * (1 + block_index() % tiles);
  auto& memory = *block_memory<StepMemory<T, true>>();
  const TileStep<T> step{memory, whole(task.src, matrix), whole(task.dst, matrix), top,
                         first,  ending.ranks + matrix};
  const Window<T> diagonal = step.dst.block(top, top, kTile, kTile);
  const Window<const T> before = first == 0 ? step.src.block(top, top, kTile, kTile) : diagonal;

  T row[kTile] = {};
  step.solve(row);
  if (leads_block()) memory.second_tile.fetch(before);
  step.store();
  if (!leads_block()) return;
  step.update_diagonal(row, before.conjugate);
  if (top > first + kTile) return memory.second_tile.rows().store(diagonal, 0, 1);
  read_lower(memory.second_tile, false, row);
  factor_diagonal(row, memory.second_tile, diagonal, top, step.rank);
  if (tiles > 1) return;
  // The last launch has one warp left for each matrix, so it ends the call.
  sync_warp();
  const uint32_t rank = lane_index() == 0 ? atomicMax(step.rank, 0) : 0;
  staging::conclude(ending, matrix, shuffle(rank, 0), lane_index(), kWarpSize);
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

  TiledCholesky(const Problem& problem, WorkspaceBundle& bundle)
      : problem_(problem), status_(bundle, problem.batch()) {
    limit_blocks(bundle, problem, tiles(problem));
  }

  void run() const {
    const CudaBackend& backend = backend_of(problem_);
    const auto task = task_of<Cholesky, T>(problem_);
    const int64_t count = problem_.batch_size();
    launch(backend, factor_first_tile<T>, follow_if_few({count, kWarpSize, sizeof(Tile<T>)}), task,
           status_.ranks);
    const staging::Ending ending(problem_, status_);
    for (int first = 0; first + kTile < problem_.rows(); first += kTile) {
      const int tiles = tiles_in(problem_.rows() - first) - 1;
      launch(backend, advance_tiles<T>,
             tile_grid<T, true>(backend, count * tiles, split ? first : 0), task, first, tiles,
             ending);
    }
  }

 private:
  const Problem& problem_;
  Status status_;
};

}  // namespace

template <>
Algorithms algorithms<Cholesky>() {
  return {Split<TiledCholesky>::entry(), algorithm<TiledCholesky>("tiled", kAttributes)};
}

}  // namespace ladnn::cuda::blocked
