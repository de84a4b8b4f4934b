// LU past 32 x 32, in Crout's order: each entry of the factors is one long sum, written once. The
// input is never copied or swapped; tiles are gathered from it through the row order so far.
// A step updates a panel, factors it in a block, moves the rows of L to its left, and solves for
// the rows of U to its right. A matrix that fits one panel takes one launch.
#include "cuda/blocked/common.h"
#include "cuda/blocked/elimination.cuh"
#include "cuda/blocked/tile_solve.cuh"
#include "cuda/launch.cuh"
#include "cuda/staging/status.cuh"

namespace ladnn::cuda::blocked {
namespace {

constexpr int kMoveThreads = 128;

/// Rows, counted from the top of a panel. A row that stays has both equal.
struct alignas(8) Move {
  int from, to;
};

template <class T>
struct Step {
  LUTask<T> task;
  staging::Ending ending;
  /// For each matrix, the input's row at each position, and the panel's moves, two for each pivot.
  int32_t* order;
  Move* moves;
  /// The panel's corner and size, and its number of pivots.
  int first, height, width, pivots;

  LADNN_DEVICE int32_t* order_of(int matrix) const {
    return order + matrix * task.src.rows + first;
  }
  LADNN_DEVICE Move* moves_of(int matrix) const { return moves + int64_t{matrix} * 2 * pivots; }

  /// Starts to fetch the input that belongs at row `first + row` and column `col` of the factors.
  LADNN_DEVICE void gather(Tile<T>& tile, int matrix, int row, int rows, int col, int cols) const {
    if (!leads_block()) return;
    tile.gather(whole(task.src, matrix).block(0, col, INT32_MAX, cols), order_of(matrix) + row,
                rows);
  }
};

template <class T>
__global__ void __launch_bounds__(kMostTileThreads, kFewestTileBlocks<T>)
    update_panel(const __grid_constant__ Step<T> step) {
  await_kernel_ahead();
  const int across = tiles_in(step.width), tiles = across * tiles_in(step.height);
  const int matrix = block_index() / tiles, tile = block_index() % tiles;
  const int row = tile / across * kTile, col = tile % across * kTile;
  auto& memory = *block_memory<StepMemory<T>>();
  const Window<T> lu = whole(step.task.lu, matrix);
  const Window<T> target =
      lu.block(step.first + row, step.first + col, kTile, smaller(kTile, step.width - col));

  step.gather(memory.tile, matrix, row, target.rows, step.first + col, target.cols);
  const StepFindings found = subtract_product<T>(
      memory, step.task.src.conjugate, lu.block(step.first + row, 0, kTile, step.first),
      lu.block(0, step.first + col, step.first, target.cols), [] {});
  if (found.bad_right_side) staging::report(step.ending.ranks + matrix, Fault::NonFinite);
  memory.tile.rows().store(target);
}

template <class T, int Class>
LADNN_DEVICE void record_moves(const Step<T>& step, int matrix, BlockElimination<T, Class>& lu) {
  int32_t* order = step.order_of(matrix);
  Move* moves = step.moves_of(matrix);
  sync_block();
  lu.for_each_row([&](int index, auto& row) {
    lu.sources()[row.position] = step.first > 0 ? order[index] : index;
    const bool is_pivot = row.position < step.pivots;
    if (is_pivot) moves[row.position] = {index, row.position};
    if (index < step.pivots) moves[step.pivots + index] = {index, is_pivot ? index : row.position};
  });
  sync_block();
  lu.for_each_row([&](int index, auto& /*row*/) { order[index] = lu.sources()[index]; });
}

template <class T, int Class>
__global__ void __launch_bounds__(BlockElimination<T, Class>::kMostThreads)
    factor_panel(const __grid_constant__ Step<T> step) {
  await_kernel_ahead();
  const int matrix = block_index();
  const Window<T> panel =
      whole(step.task.lu, matrix).block(step.first, step.first, step.height, step.width);
  using Elimination = BlockElimination<T, Class>;
  const staging::BlockStatus status(step.ending, matrix,
                                    block_memory<typename Elimination::Memory>()->rank);
  Elimination lu(step.first == 0 ? whole(step.task.src, matrix).block(0, 0, step.height, step.width)
                                 : panel);
  if (step.first == 0 && lu.has_non_finite()) status.report(Fault::NonFinite);
  lu.template run<true>();

  for (int k = thread_index(); k < step.pivots; k += thread_count()) {
    step.task.pivots.at(matrix)[step.first + k] = step.first + lu.memory.swaps[k] + 1;
    if (lanes::is_zero(lu.memory.pivots[k])) status.report(Fault::SingularLU, step.first + k + 1);
  }
  if (lu.rows.store(panel, warp_index(), warp_count(), [&](int i) { return lu.sources()[i]; })) {
    status.report(Fault::Overflow);
  }
  if (step.order) record_moves(step, matrix, lu);
  status.end();
}

/// A block moves the rows within one tile's width of the columns left of the panel.
template <class T>
__global__ void __launch_bounds__(kMoveThreads) move_rows(const __grid_constant__ Step<T> step) {
  await_kernel_ahead();
  const int tiles = tiles_in(step.first), matrix = block_index() / tiles;
  const int col = block_index() % tiles * kTile + lane_index();
  const Window<T> column = whole(step.task.lu, matrix).block(step.first, col, step.height, 1);
  const Move* moves = step.moves_of(matrix);
  T* const held_rows = block_memory<T>() + lane_index();
  const auto for_each_move = [&](auto f) {
    LADNN_UNROLL_BY_FOUR
    for (int i = warp_index(); i < 2 * step.pivots; i += kMoveThreads / kWarpSize) {
      const Move move = moves[i];
      if (move.from != move.to && col < step.first) f(move, held_rows + i * kTile);
    }
  };
  for_each_move([&](Move move, T* held) { copy_async(held, &column(move.from, 0)); });
  await_copies();
  sync_block();
  for_each_move([&](Move move, T* held) { column(move.to, 0) = *held; });
}

template <class T>
__global__ void __launch_bounds__(kMostTileThreads, kFewestTileBlocks<T>)
    solve_rows(const __grid_constant__ Step<T> step) {
  await_kernel_ahead();
  const int start = step.first + step.width, tiles = tiles_in(step.task.lu.cols - start);
  const int matrix = block_index() / tiles, col = start + block_index() % tiles * kTile;
  auto& memory = *block_memory<StepMemory<T>>();
  const Window<T> lu = whole(step.task.lu, matrix);
  step.gather(memory.tile, matrix, 0, step.pivots, col, kTile);
  const StepFindings found =
      solve_step<T>(memory, step.task.src.conjugate, lu, true, lu.block(0, col, lu.rows, kTile),
                    step.first, step.pivots);
  if (found.bad_right_side) staging::report(step.ending.ranks + matrix, Fault::NonFinite);
  if (found.bad_result) staging::report(step.ending.ranks + matrix, Fault::Overflow);
}

/// The widest panel of this height that a block can hold.
template <class T>
int widest_panel(const Problem& problem, int height) {
  int index = kStripClasses - 1;
  while (height > strip_class<T>(index).height()) --index;
  int width = strip_class<T>(index).length;
  const size_t limit = backend_of(problem).limits().shared_bytes_per_block;
  while (BlockElimination<T, kStripClasses - 1>::grid(1, height, width).shared_bytes > limit)
    width /= 2;
  return width;
}

/// Whether one warp makes a tile's sums, or several share them.
enum class Sums { Whole, Split };

template <class T>
class TiledLU {
 public:
  static const char* decline(const Problem& problem) {
    if (problem.rows() > strip_class<T>(0).height()) return "it takes up to 1024 rows";
    return decline_outside(problem, INT32_MAX / 2, "its sides must fit 30 bits");
  }
  static BatchRange preferred(const Problem& problem) { return crossovers::tiled_lu(problem); }

  TiledLU(const Problem& problem, WorkspaceBundle& bundle, Sums sums = Sums::Whole)
      : problem_(problem),
        backend_(backend_of(problem)),
        sums_(sums),
        status_(bundle, problem.batch()) {
    limit_blocks(bundle, problem, tiles_in(problem.max_side()) * tiles_in(kLongestStrip<T>));
    order_ = bundle.take<int32_t>(problem.batch_size(), problem.rows());
    moves_ = bundle.take<Move>(problem.batch_size(), 2,
                               std::min<int64_t>(problem.min_side(), kLongestStrip<T>));
  }

  void run() const {
    status_.clear(backend_);
    const auto task = task_of<LU, T>(problem_);
    Step<T> step{task, staging::Ending(problem_, status_, task.pivots.data), order_, moves_};
    for (; step.first < problem_.min_side(); step.first += step.width) {
      const auto remaining = static_cast<int>(problem_.cols() - step.first);
      step.height = static_cast<int>(problem_.rows()) - step.first;
      const int widest = widest_panel<T>(problem_, step.height);
      const bool is_last = remaining <= widest && (step.first > 0 || !order_);
      step.width = is_last ? remaining : std::min({kTile, widest, remaining});
      step.pivots = std::min(step.width, step.height);
      run(step);
    }
    staging::Verdict verdict;
    verdict.pivots = step.task.pivots.data;
    staging::finish(problem_, status_, verdict);
  }

 protected:
  /// For a matrix that is one panel, which needs no workspace.
  explicit TiledLU(const Problem& problem) : problem_(problem), backend_(backend_of(problem)) {}

 private:
  void run(const Step<T>& step) const {
    const int64_t count = problem_.batch_size();
    const auto on_tiles = [&](auto kernel, int tiles) {
      const int depth = sums_ == Sums::Split ? step.first : 0;
      if (tiles > 0) launch(backend_, kernel, tile_grid<T>(backend_, count * tiles, depth), step);
    };
    if (step.first > 0) on_tiles(update_panel<T>, tiles_in(step.height) * tiles_in(step.width));
    with_strip_class<T>(step.width, [&](auto index) {
      constexpr int kClass = decltype(index)::value;
      launch(backend_, factor_panel<T, kClass>,
             follow_if_few(BlockElimination<T, kClass>::grid(count, step.height, step.width)),
             step);
    });
    if (step.first > 0) {
      launch(backend_, move_rows<T>,
             follow_if_few(
                 {count * tiles_in(step.first), kMoveThreads, sizeof(T) * 2 * step.pivots * kTile}),
             step);
    }
    on_tiles(solve_rows<T>, tiles_in(problem_.cols() - step.first - step.width));
  }

  const Problem& problem_;
  const CudaBackend& backend_;
  Sums sums_ = Sums::Whole;
  Status status_;
  int32_t* order_ = nullptr;
  Move* moves_ = nullptr;
};

/// The default for small batches, so it does not claim to be invariant: a caller who requires that
/// gets one algorithm at every batch size.
template <class T>
struct SplitLU : TiledLU<T> {
  static BatchRange preferred(const Problem& problem) { return crossovers::split_lu(problem); }

  SplitLU(const Problem& problem, WorkspaceBundle& bundle)
      : TiledLU<T>(problem, bundle, Sums::Split) {}
};

template <class T>
struct BlockLU : TiledLU<T> {
  static const char* decline(const Problem& problem) {
    if (const char* reason = TiledLU<T>::decline(problem)) return reason;
    const bool fits = problem.cols() <= widest_panel<T>(problem, static_cast<int>(problem.rows()));
    return fits ? nullptr : "the matrix must fit a block's registers";
  }

  BlockLU(const Problem& problem, WorkspaceBundle& /*bundle*/) : TiledLU<T>(problem) {}
};

}  // namespace

template <>
Algorithms algorithms<LU>() {
  return {algorithm<BlockLU>("block", kAttributes),
          algorithm<SplitLU>("split", Attribute::CAPTURABLE),
          algorithm<TiledLU>("tiled", kAttributes)};
}

}  // namespace ladnn::cuda::blocked
