// Solves with given factors past 32 x 32, both triangles in one launch.
#include <utility>

#include "cuda/blocked/solve_columns.cuh"
#include "cuda/blocked/solve_short.cuh"
#include "cuda/blocked/solve_slabs.cuh"
#include "cuda/staging/copy.h"

namespace ladnn::cuda::blocked {
namespace {

/// A column of the widest type, and a tile, fit the shared memory of every supported GPU.
constexpr int kLargestSide = 4096;

constexpr int kOrderThreads = 64;

/// Turns swaps into the row that ends up at each position: each thread follows one row through
/// them. One that is out of range is left out.
__global__ void __launch_bounds__(kOrderThreads)
    order_rows(const __grid_constant__ Matrices<const int32_t> pivots, int32_t* orders,
               uint32_t* ranks) {
  await_kernel_ahead();
  const int n = static_cast<int>(pivots.cols), blocks = round_up(n, kOrderThreads) / kOrderThreads;
  const int matrix = block_index() / blocks,
            row = block_index() % blocks * kOrderThreads + thread_index();
  auto* const partners = block_memory<int32_t>();
  LADNN_UNROLL_BY_FOUR
  for (int i = thread_index(); i < n; i += kOrderThreads) {
    const int32_t given = pivots.at(matrix)[i * pivots.col_stride];
    partners[i] = given >= 1 && given <= n ? given - 1 : i;
    if (i == row && partners[i] + 1 != given) staging::report(ranks + matrix, Fault::BadPivot);
  }
  sync_block();
  int position = row;
  for (int k = 0; k < n; ++k) {
    const int other = partners[k];
    position = position == k ? other : (position == other ? k : position);
  }
  if (row < n) orders[int64_t{matrix} * n + position] = row;
}

template <class Opr, class T>
class TiledSubstitution {
 public:
  static const char* decline(const Problem& problem) {
    if (task_of<Opr, T>(problem).columns.out.cols > INT32_MAX / 2)
      return "it takes under 2^30 right-hand sides";
    return decline_outside(problem, kLargestSide, "it takes sides up to 4096");
  }
  static BatchRange preferred(const Problem& problem) {
    // The vendor's products in the wider types run on tensor cores.
    if (sizeof(T) == 4 &&
        task_of<Opr, T>(problem).columns.out.cols >= crossovers::kSlabsToFillDevice * kTile) {
      return crossovers::when_large(problem);
    }
    return crossovers::batched_range(crossovers::kTiledSubstitution, problem);
  }
  /// Single columns have no sums to split.
  static int64_t tiles(const Problem& problem) {
    const int64_t cols = task_of<Opr, T>(problem).columns.out.cols;
    return cols <= crossovers::kColumnsSolvedSingly ? INT64_MAX : ceil_div(cols, kTile);
  }

  bool split = false;

  TiledSubstitution(const Problem& problem, WorkspaceBundle& bundle)
      : problem_(problem),
        task_(task_of<Opr, T>(problem)),
        status_(bundle, problem.batch()),
        n_(static_cast<int>(problem.rows())),
        work_(task_.columns.out) {
    limit_blocks(bundle, problem, std::max(blocks_per_matrix(), n_));
    if (task_.pivots.cols > 0) orders_ = bundle.take<int32_t>(problem.batch_size(), n_);
    if (task_.swaps_last && !by_columns() && n_ > kShortSide) {
      work_ = staging::take_row_major<T>(bundle, n_, work_.cols, problem.batch());
    }
  }

  void run() const {
    const CudaBackend& backend = backend_of(problem_);
    const int64_t count = problem_.batch_size(), blocks = count * blocks_per_matrix();
    status_.clear(backend);
    if (orders_) {
      launch(
          backend, order_rows,
          follow_if_few({count * ceil_div(n_, kOrderThreads), kOrderThreads, sizeof(int32_t) * n_}),
          task_.pivots, orders_, status_.ranks);
    }
    const Job<T> job{task_, orders_, work_, status_.ranks, blocks_per_matrix()};
    if (by_columns()) {
      int warps = std::clamp(n_ / (2 * kTile), 1, kMostColumnWarps);
      while (std::cmp_greater(ColumnSolver<T>::shared_bytes(warps, n_),
                              backend.limits().shared_bytes_per_block))
        --warps;
      launch(backend, solve_columns<T>,
             follow_if_few({blocks, warps * kWarpSize, ColumnSolver<T>::shared_bytes(warps, n_)}),
             job);
    } else if (n_ <= kShortSide) {
      launch(backend, solve_short<T>,
             follow_if_few({blocks, kShortColumns, sizeof(ShortFactors<T>)}), job);
    } else {
      launch(backend, solve_slabs<T>, tile_grid<T>(backend, blocks, split ? n_ - kTile : 0), job);
    }
    staging::finish(problem_, status_);
  }

 private:
  bool by_columns() const { return work_.cols <= crossovers::kColumnsSolvedSingly; }
  int blocks_per_matrix() const {
    if (by_columns()) return static_cast<int>(work_.cols);
    return static_cast<int>(ceil_div(work_.cols, n_ <= kShortSide ? kShortColumns : kTile));
  }

  const Problem& problem_;
  SubstitutionTask<T> task_;
  Status status_;
  int n_;
  Matrices<T> work_;
  int32_t* orders_ = nullptr;
};

template <class Opr>
struct SubstitutionFor {
  template <class T>
  using Impl = TiledSubstitution<Opr, T>;
  static Algorithms list() { return {Split<Impl>::entry(), algorithm<Impl>("tiled", kAttributes)}; }
};

}  // namespace

template <>
Algorithms algorithms<LUSolve>() {
  return SubstitutionFor<LUSolve>::list();
}

template <>
Algorithms algorithms<TriangularSolve>() {
  return SubstitutionFor<TriangularSolve>::list();
}

template <>
Algorithms algorithms<CholeskySolve>() {
  return SubstitutionFor<CholeskySolve>::list();
}

}  // namespace ladnn::cuda::blocked
