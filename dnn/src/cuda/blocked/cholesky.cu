// Left-looking Cholesky for large batches: a chain with a warp for each tile below the diagonal. A
// block column of a matrix waits for the one before it, and a word counts the matrix's finished
// tiles. The warp that completes a diagonal tile also factors it. To keep that warp's sum short,
// every few block columns bring all the diagonal tiles up to date.
#include "cuda/blocked/links.cuh"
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
    factor_first_tile(const __grid_constant__ CholeskyTask<T> task, Links links, uint32_t* ranks) {
  await_kernel_ahead();
  const int matrix = block_index();
  Tile<T>& tile = *block_memory<Tile<T>>();
  tile.fetch(whole(task.src, matrix));
  await_copies();
  sync_warp();
  T row[kTile];
  read_lower(tile, task.src.conjugate, row);
  // This is the first kernel to meet the matrix, so it starts the status and the chain.
  if (lane_index() == 0) links.words[matrix] = 0;
  if (lane_index() == 0 && matrix == 0) *links.drawn = 0;
  const bool non_finite = ballot(lanes::has_non_finite(row)) != 0;
  if (lane_index() == 0) ranks[matrix] = non_finite ? staging::rank_of(Fault::NonFinite) : 0;
  factor_diagonal(row, tile, whole(task.dst, matrix).block(0, 0, kTile, kTile), 0, ranks + matrix);
}

/// As many as shared memory admits.
template <class T>
constexpr int kFewestWarps = sizeof(T) == 4 ? 16 : (sizeof(T) == 8 ? 12 : 1);

template <class T>
LADNN_DEVICE bool lower_has_non_finite(Tile<T>& tile) {
  const int lane = lane_index();
  lanes::Screen<Real<T>> screen;
  screen.add(lanes::real(tile.at[lane][lane]));
  lines_of(tile)[lane].visit(0, kTile, [&](int j, T entry) {
    if (j < lane) screen.add(entry);
  });
  sync_warp();
  return screen.caught();
}

/// A factor's diagonal is real, and as a square root it has a reciprocal in range.
template <class T>
struct RootDivisor {
  Real<T> inverse;
  LADNN_DEVICE T divide(T x) const { return x * inverse; }
};

template <class T>
struct TileMemory {
  Tile<T> tile;
  union {
    Operands<T, true> operands;
    Tile<T> second_tile;
  };
  alignas(16) RootDivisor<T> divisors[kTile];
};

/// A warp's row of tiles, which starts at row `top`.
template <class T>
struct TileRow {
  TileMemory<T>& memory;
  Window<const T> src;
  Window<T> dst;
  int top;
  uint32_t* rank;

  /// The product of the factor's columns [`from`, `to`), in this row and in the one at `other`.
  LADNN_DEVICE TileProduct<T> product(int other, int from, int to) const {
    return {dst.block(top, from, kTile, to - from),
            dst.block(other, from, kTile, to - from).transposed().conjugated(), memory.operands};
  }

  /// Solves for the tile at column `first`, whose input is on its way into `memory.tile`. Stores
  /// it, and leaves the lane's row in `x`.
  LADNN_DEVICE void solve(int first, T (&x)[kTile]) const {
    if (product(first, 0, first).subtract_from(memory.tile, src.conjugate)) {
      staging::report(rank, Fault::NonFinite);
    }
    const int lane = lane_index();
    Tile<T>& diagonal = memory.second_tile;
    diagonal.fetch(dst.block(first, first, kTile, kTile));
    lines_of(memory.tile)[lane].read(x);
    await_copies();
    sync_warp();
    memory.divisors[lane] = {lanes::reciprocal(lanes::real(diagonal.at[lane][lane]))};
    sync_warp();
    const auto turn = [&](T& entry) { entry = lanes::conj_if(!dst.conjugate, entry); };
    lanes::for_each(x, turn);
    ColumnSweep<T, kTile, RootDivisor<T>>{lines_of(diagonal), kTile,           Triangle::Stored,
                                          Triangle::Absent,   memory.divisors, nullptr}
        .solve(x);
    lanes::for_each(x, turn);
    lines_of(memory.tile)[lane].write(x);
    sync_warp();
    memory.tile.rows().store(dst.block(top, first, kTile, kTile), 0, 1);
    clear(dst.block(first, top, kTile, kTile));
    sync_warp();
  }

  /// Takes the columns from `pending` off the diagonal tile, and leaves it in `memory.second_tile`.
  LADNN_DEVICE void update_diagonal(int pending, int first, const T (&x)[kTile]) const {
    LADNN_UNROLL
    for (int j = 0; j < kTile; ++j) {
      memory.tile.at[j][lane_index()] = lanes::conj_if(dst.conjugate, x[j]);
    }
    TileProduct<T> sums = product(top, pending, first);
    const Window<const T> before = pending == 0 ? src : dst;
    memory.second_tile.fetch(before.block(top, top, kTile, kTile));
    sums.template add<8>(memory.tile, memory.tile, kTile);
    await_copies();
    sync_warp();
    if (pending == 0 && lower_has_non_finite(memory.second_tile)) {
      staging::report(rank, Fault::NonFinite);
    }
    sums.subtract_from(memory.second_tile, before.conjugate);
  }
};

template <class T>
__global__ void __launch_bounds__(kWarpSize, kFewestWarps<T>)
    advance_tiles(const __grid_constant__ CholeskyTask<T> task, int count, int period, Links links,
                  const __grid_constant__ staging::Ending ending) {
  await_kernel_ahead();
  const int side = tiles_in(task.src.rows) - 1;
  // With one tile for each matrix, nothing waits, and so order does not matter.
  int matrix = block_index(), height = 1, below = 0;
  if (side > 1) {
    const PlaceInTriangle place(draw_for_warp(links), count, side);
    height = place.height, matrix = place.index / height, below = place.index % height;
  }
  const int first = (side - height) * kTile, top = first + kTile * (1 + below);
  const bool is_next = below == 0;
  auto& memory = *block_memory<TileMemory<T>>();
  uint32_t *const rank = ending.ranks + matrix, *const finished = links.words + matrix;
  const TileRow<T> tiles{memory, whole(task.src, matrix), whole(task.dst, matrix), top, rank};

  memory.tile.fetch(tiles.src.block(top, first, kTile, kTile));
  if (first > 0) await_count(finished, static_cast<int>(triangle(side) - triangle(height)));
  T row[kTile];
  tiles.solve(first, row);
  if (is_next || ((first + kTile) & (period - 1)) == 0) {
    tiles.update_diagonal(first & -period, first, row);
    const Window<T> diagonal = tiles.dst.block(top, top, kTile, kTile);
    if (is_next) {
      read_lower(memory.second_tile, false, row);
      factor_diagonal(row, memory.second_tile, diagonal, top, rank);
    } else {
      memory.second_tile.rows().store(diagonal, 0, 1);
    }
  }
  if (height > 1) return raise_count(finished);
  // The matrix's last warp ends the call for it.
  sync_warp();
  const uint32_t worst = lane_index() == 0 ? atomicMax(rank, 0) : 0;
  staging::conclude(ending, matrix, shuffle(worst, 0), lane_index(), kWarpSize);
}

template <class T>
class TiledCholesky {
 public:
  static const char* decline(const Problem& problem) {
    return decline_outside(problem, INT32_MAX / 2, "its sides must fit 30 bits");
  }
  static BatchRange preferred(const Problem& problem) {
    return crossovers::tiled_cholesky(problem);
  }

  TiledCholesky(const Problem& problem, WorkspaceBundle& bundle)
      : problem_(problem),
        links_per_matrix_(triangle(tiles_in(problem.rows()) - 1)),
        chain_(problem, bundle, 1) {
    limit_blocks(bundle, problem, links_per_matrix_);
  }

  void run() const {
    const CudaBackend& backend = backend_of(problem_);
    const auto task = task_of<Cholesky, T>(problem_);
    const int64_t count = problem_.batch_size();
    launch(backend, factor_first_tile<T>, follow_if_few({count, kWarpSize, sizeof(Tile<T>)}), task,
           chain_.links, chain_.status.ranks);
    launch(backend, advance_tiles<T>,
           follow_if_few({count * links_per_matrix_, kWarpSize, sizeof(TileMemory<T>)}), task,
           static_cast<int>(count), crossovers::kColumnsBetweenUpdates, chain_.links,
           staging::Ending(problem_, chain_.status));
  }

 private:
  const Problem& problem_;
  int64_t links_per_matrix_;
  Chain chain_;
};

}  // namespace

template <>
Algorithms algorithms<Cholesky>() {
  return {chained_cholesky(), algorithm<TiledCholesky>("tiled", kAttributes)};
}

}  // namespace ladnn::cuda::blocked
