// Solves with given factors past 32 x 32, both triangles in one launch.
#include <utility>

#include "cuda/blocked/solve_chained.cuh"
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
class Substitution {
 protected:
  static int64_t columns(const Problem& problem) {
    return task_of<Opr, T>(problem).columns.out.cols;
  }
  static const char* decline_sizes(const Problem& problem) {
    if (columns(problem) > INT32_MAX / 2) return "it takes under 2^30 right-hand sides";
    return decline_outside(problem, kLargestSide, "it takes sides up to 4096");
  }

  /// A block takes `width` right-hand sides.
  Substitution(const Problem& problem, WorkspaceBundle& bundle, int width)
      : problem_(problem),
        backend_(backend_of(problem)),
        n_(static_cast<int>(problem.rows())),
        job_{task_of<Opr, T>(problem), nullptr, {}, nullptr, 0} {
    job_.blocks_per_matrix = static_cast<int>(ceil_div(columns(problem), width));
    limit_blocks(bundle, problem, std::max(job_.blocks_per_matrix, n_));
    if (job_.task.pivots.cols > 0) orders_ = bundle.take<int32_t>(problem.batch_size(), n_);
    job_.orders = orders_;
    job_.work = job_.task.swaps_last && width == kTile
                    ? staging::take_row_major<T>(bundle, n_, columns(problem), problem.batch())
                    : job_.task.columns.out;
  }

  /// Follows the swaps, once `status` is clear.
  Job<T> prepare(const Status& status) const {
    if (orders_) {
      launch(backend_, order_rows,
             follow_if_few({problem_.batch_size() * ceil_div(n_, kOrderThreads), kOrderThreads,
                            sizeof(int32_t) * n_}),
             job_.task.pivots, orders_, status.ranks);
    }
    Job<T> job = job_;
    job.ranks = status.ranks;
    return job;
  }

  const Problem& problem_;
  const CudaBackend& backend_;
  int n_;

 private:
  Job<T> job_;
  int32_t* orders_ = nullptr;
};

template <class Opr, class T>
class TiledSubstitution : Substitution<Opr, T> {
  using Base = Substitution<Opr, T>;
  using Base::backend_, Base::columns, Base::n_, Base::problem_;

 public:
  static const char* decline(const Problem& problem) { return Base::decline_sizes(problem); }
  static BatchRange preferred(const Problem& problem) {
    return crossovers::tiled_substitution(problem, columns(problem));
  }

  TiledSubstitution(const Problem& problem, WorkspaceBundle& bundle)
      : Base(problem, bundle, width(problem)), status_(bundle, problem.batch()) {}

  void run() const {
    status_.clear(backend_);
    const Job<T> job = this->prepare(status_);
    const int64_t blocks = problem_.batch_size() * job.blocks_per_matrix;
    if (width(problem_) == 1) {
      int warps = std::clamp(n_ / (2 * kTile), 1, kMostColumnWarps);
      while (std::cmp_greater(ColumnSolver<T>::shared_bytes(warps, n_),
                              backend_.limits().shared_bytes_per_block))
        --warps;
      launch(backend_, solve_columns<T>,
             follow_if_few({blocks, warps * kWarpSize, ColumnSolver<T>::shared_bytes(warps, n_)}),
             job);
    } else if (width(problem_) == kShortColumns) {
      launch(backend_, solve_short<T>,
             follow_if_few({blocks, kShortColumns, sizeof(ShortFactors<T>)}), job);
    } else {
      launch(backend_, solve_slabs<T>, tile_grid<T>(backend_, blocks, 0), job);
    }
    staging::finish(problem_, status_);
  }

 private:
  static int width(const Problem& problem) {
    if (columns(problem) <= crossovers::kColumnsSolvedSingly) return 1;
    return problem.rows() <= kShortSide ? kShortColumns : kTile;
  }

  Status status_;
};

/// A link takes one right-hand side, or a slab of them.
template <class Opr, class T, bool Singly>
class ChainedSubstitution : Substitution<Opr, T> {
  using Base = Substitution<Opr, T>;
  using Base::backend_, Base::columns, Base::n_, Base::problem_;
  static constexpr int kWidth = Singly ? 1 : kTile;

 public:
  static const char* decline(const Problem& problem) {
    if (const char* reason = Base::decline_sizes(problem)) return reason;
    if (!Singly) return TileLink<T, false>::decline(problem);
    return columns(problem) > 2 * kTile ? "it takes up to 64 right-hand sides" : nullptr;
  }
  static BatchRange preferred(const Problem& problem) {
    return Singly ? crossovers::chained_columns(problem, columns(problem))
                  : crossovers::chained_slabs(problem, columns(problem));
  }

  ChainedSubstitution(const Problem& problem, WorkspaceBundle& bundle)
      : Base(problem, bundle, kWidth),
        chain_(problem, bundle,
               ceil_div(columns(problem), kWidth) *
                   (Singly ? ColumnMail<T>::words(n_) : kCountPitch)) {
    limit_blocks(bundle, problem, ceil_div(columns(problem), kWidth) * 2 * tiles_in(n_));
  }

  void run() const {
    chain_.clear(backend_);
    const Job<T> job = this->prepare(chain_.status);
    const int64_t blocks =
        problem_.batch_size() * job.blocks_per_matrix * job.sweeps() * tiles_in(n_);
    if constexpr (Singly) {
      launch(backend_, link_columns<T>,
             follow_if_few({blocks, kWarpSize, sizeof(ColumnLinkMemory<T>)}), job, chain_.links);
    } else {
      launch(backend_, link_slabs<T>, TileLink<T, false>::grid(blocks), job, chain_.links);
    }
    staging::finish(problem_, chain_.status);
  }

 private:
  Chain chain_;
};

template <class Opr>
struct SubstitutionFor {
  template <class T>
  using Columns = ChainedSubstitution<Opr, T, true>;
  template <class T>
  using Slabs = ChainedSubstitution<Opr, T, false>;
  template <class T>
  using Tiled = TiledSubstitution<Opr, T>;

  static Algorithms list() {
    return {algorithm<Columns>("chained_columns", Attribute::CAPTURABLE),
            algorithm<Slabs>("chained", Attribute::CAPTURABLE),
            algorithm<Tiled>("tiled", kAttributes)};
  }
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
