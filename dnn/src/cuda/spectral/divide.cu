// A warp makes all merges up to 32 indices in shared memory. Each larger size then takes the three
// phases of `Merger` and one product, which makes the merge's vectors as it goes. The phases carry
// the first and last rows of the vectors along, so values alone need no product. The last merge
// makes only the wanted vectors. It still finds every root, since their orthogonality rests on all.
#include "cuda/spectral/divide.h"

#include <bit>

#include "cuda/blocked/tile.cuh"
#include "cuda/launch.cuh"
#include "cuda/spectral/band.cuh"
#include "cuda/spectral/crossovers.h"
#include "cuda/spectral/merge.cuh"
#include "cuda/staging/status.cuh"

namespace ladnn::cuda::spectral {
namespace {

using blocked::kTile;
using blocked::Tile;

constexpr int kLeaf = kWarpSize, kMostMergeThreads = 512, kMostProductWarps = 4;

template <class R>
struct Job {
  int n, count, sides;
  Band<R> band;
  R* scales;
  MergeState<R> state;
  Wanted wanted;
  int32_t* order;
  R* values;
  uint32_t* faults;

  LADNN_DEVICE Band<R> band_of(int matrix) const {
    return {band.diagonal + int64_t{matrix} * n, band.off + int64_t{matrix} * n};
  }
  /// Where the vectors of nodes of `size` start.
  LADNN_DEVICE int64_t vectors_of(int matrix, int side, int size) const {
    return (int64_t{side} * count + matrix) * n * size;
  }
  /// The index whose vector comes at `place` in a merge of `size`; n or more if there is none.
  LADNN_DEVICE int index_at(int matrix, int size, int place) const {
    if (size < n) return place;
    if (place >= wanted.count) return n;
    // Roots that failed to converge may leave a place unwritten.
    const auto index = static_cast<unsigned>(order[int64_t{matrix} * wanted.count + place]);
    return index < static_cast<unsigned>(n) ? static_cast<int>(index) : 0;
  }
};

template <class R, bool kSingular>
struct LeafMemory {
  Pole<R> poles[kLeaf];
  Root<R> roots[kLeaf];
  Row<R> rows[kLeaf];
  Column<R> columns[1 + kSingular][kLeaf];
  Private<R> privates[kLeaf];
  /// Row j is vector j, from the start of its node.
  Tile<R> vectors[1 + kSingular];
};

/// Each lane replaces its vector by its combination of the children's.
template <bool kSingular, class R>
LADNN_DEVICE void combine_in_leaf(LeafMemory<R, kSingular>& memory, int side, int size, int n) {
  constexpr int kHalf = kLeaf / 2, kPack = kPackSize<R>;
  const int j = smaller(lane_index(), n - 1), half = size / 2;
  const Node node(j, size, n);
  const Column<R> column = memory.columns[side][j];
  Tile<R>& vectors = memory.vectors[side];
  R sums[2][kHalf] = {};
  LADNN_UNROLL
  for (int child = 0; child < 2; ++child) {
    LADNN_NO_UNROLL
    for (int i = child ? node.middle : node.first; i < (child ? node.end : node.middle); ++i) {
      const R factor =
          entry_of<kSingular>(memory.rows[i], column, i, j, node.joint<kSingular>(), side == 1);
      LADNN_UNROLL
      for (int first = 0; first < kHalf; first += kPack) {
        if (first >= half) break;
        const Pack<R> pack = *reinterpret_cast<const Pack<R>*>(&vectors.at[i][first]);
        LADNN_UNROLL
        for (int r = 0; r < kPack; ++r) {
          sums[child][first + r] = lanes::fma(pack.items[r], factor, sums[child][first + r]);
        }
      }
    }
  }
  sync_warp();
  LADNN_UNROLL
  for (int r = 0; r < kHalf; ++r) {
    if (r >= half) break;
    vectors.at[lane_index()][r] = sums[0][r], vectors.at[lane_index()][half + r] = sums[1][r];
  }
}

template <class R, bool kSingular>
__global__ void __launch_bounds__(kLeaf) solve_leaves(Job<R> job, R* vectors) {
  const int leaves = blocked::tiles_in(job.n), matrix = block_index() / leaves;
  const int base = block_index() % leaves * kLeaf, lane = lane_index();
  const int count = smaller(kLeaf, job.n - base);
  const auto [scale, undo] = BandScale<R>(job.band_of(matrix), job.n);
  if (base == 0 && lane == 0) {
    job.scales[int64_t{2} * matrix] = scale;
    job.scales[int64_t{2} * matrix + 1] = undo;
  }

  auto& memory = *blocked::block_memory<LeafMemory<R, kSingular>>();
  const MergeState<R> local{memory.poles,
                            memory.roots,
                            memory.rows,
                            {memory.columns[0], memory.columns[kSingular]},
                            memory.privates};
  const Merger<R, kSingular> merger(local.from(-base), job.band_of(matrix), scale, job.n,
                                    base + lane, {1, 0});
  const R sign = merger.start();
  memory.vectors[0].at[lane][0] = 1;
  if constexpr (kSingular) memory.vectors[1].at[lane][0] = sign;
  bool converged = true;
  LADNN_NO_UNROLL
  for (int size = 2; size <= kLeaf; size *= 2) {
    sync_warp();
    converged &= merger.find_root(size);
    sync_warp();
    merger.correct_z(size);
    sync_warp();
    merger.find_vectors(size, true);
    sync_warp();
    LADNN_NO_UNROLL
    for (int side = 0; side < job.sides; ++side) combine_in_leaf(memory, side, size, count);
  }
  sync_warp();
  if (!converged) staging::report(job.faults + matrix, staging::Fault::NoConvergence);
  if (lane >= count) return;
  const MergeState<R> state = job.state.from(int64_t{matrix} * job.n + base);
  state.poles[lane] = memory.poles[lane], state.privates[lane] = memory.privates[lane];
  for (int side = 0; side < job.sides; ++side) {
    R* row = vectors + job.vectors_of(matrix, side, kLeaf) + int64_t{base} * kLeaf + lane;
    for (int j = 0; j < count; ++j) row[int64_t{j} * kLeaf] = memory.vectors[side].at[j][lane];
  }
}

enum Phase { kRoots = 1, kCorrection = 2, kVectors = 4, kSorting = 8 };

/// Several `phases` need whole nodes in each block. 2^width lanes serve an index.
template <class R, bool kSingular>
__global__ void __launch_bounds__(kMostMergeThreads)
    merge_nodes(Job<R> job, int size, int phases, int width, int blocks_for_matrix) {
  const int matrix = block_index() / blocks_for_matrix;
  const int thread = block_index() % blocks_for_matrix * thread_count() + thread_index();
  const int i = thread >> width;
  const int64_t origin = int64_t{matrix} * job.n;
  const R* scales = job.scales + int64_t{2} * matrix;
  const auto merger_of = [&, scale = scales[0]](int index) {
    return Merger<R, kSingular>(job.state.from(origin), job.band_of(matrix), scale, job.n, index,
                                {1 << width, thread & ((1 << width) - 1)});
  };
  const Merger<R, kSingular> merger = merger_of(i);
  const int first_of_warp = (thread & -kWarpSize) >> width;
  if (first_of_warp >= job.n) phases = 0;
  if (phases & kRoots && !merger.find_root(size)) {
    staging::report(job.faults + matrix, staging::Fault::NoConvergence);
  }
  sync_block();
  if (phases & kSorting) {
    const int place = merger.rank() - job.wanted.first;
    if (merger.writes() && place >= 0 && place < job.wanted.count) {
      const int64_t at = int64_t{matrix} * job.wanted.count + place;
      job.order[at] = i;
      job.values[at] = job.state.roots[origin + i].value * scales[1];
    }
  }
  if (phases & kCorrection) merger.correct_z(size);
  sync_block();
  if (phases & kVectors && (size < job.n || first_of_warp < job.wanted.count)) {
    merger_of(job.index_at(matrix, size, i)).find_vectors(size, job.sides == 2);
  }
}

template <class R>
struct ProductMemory {
  static constexpr int kDepth = blocked::Operands<R>::kDepth;
  using Slice = Tile<R, kDepth>;

  Slice factors[2];
  union {
    Slice children[2];
    Tile<R> result;
  } of_warp[kMostProductWarps];
};

/// A block makes 32 vectors of a node, on up to four tiles of rows of one child: a tile for each
/// warp. The last merge takes the wanted vectors in order.
template <class R, bool kSingular>
__global__ void __launch_bounds__(kMostProductWarps* kWarpSize)
    combine_children(Job<R> job, int size, int across, int down, const R* from, Matrices<R> right,
                     Matrices<R> left) {
  constexpr int kDepth = ProductMemory<R>::kDepth;
  const int warps = warp_count(), lane = lane_index();
  const int band = block_index() / across, top = band % down * warps * kTile;
  const int matrix = band / down % job.count, side = band / down / job.count;
  const Node node(top, size, job.n);
  const int first_vector = node.first + block_index() % across * kTile;
  const int vectors = smaller(kTile, (size < job.n ? node.end : job.wanted.count) - first_vector);
  if (vectors <= 0) return;
  const int begin = top < node.middle ? node.first : node.middle;
  const int end = top < node.middle ? node.middle : node.end;
  const int row = top + warp_index() * kTile;
  const int j = job.index_at(matrix, size, first_vector + smaller(lane, vectors - 1));

  const int64_t origin = int64_t{matrix} * job.n;
  const Row<R>* rows = job.state.rows + origin;
  const Column<R> column = (side ? job.state.columns[1] : job.state.columns[0])[origin + j];
  const int64_t half = size / 2;
  const R* children = from + job.vectors_of(matrix, side, size / 2) + (row - begin);
  auto& memory = *blocked::block_memory<ProductMemory<R>>();
  auto& own = memory.of_warp[warp_index()];

  const auto prepare = [&](int first, int stage) {
    constexpr int kPack = kPackSize<R>, kAcross = kTile / kPack;
    const int r = lane % kAcross * kPack;
    LADNN_UNROLL
    for (int turn = 0; turn < kDepth; turn += kWarpSize / kAcross) {
      const int i = turn + lane / kAcross;
      blocked::copy_async(reinterpret_cast<Pack<R>*>(&own.children[stage].at[i][r]),
                          reinterpret_cast<const Pack<R>*>(children + (first + i) * half + r),
                          first + i < end && row + r < end);
    }
    LADNN_UNROLL_BY_FOUR
    for (int i = first + warp_index(); i < first + kDepth; i += warps) {
      const R entry = entry_of<kSingular>(rows[smaller(i, end - 1)], column, i, j,
                                          node.joint<kSingular>(), side == 1);
      memory.factors[stage].at[i - first][lane] = i < end ? entry : 0;
    }
  };
  blocked::TileProduct<R> product(false, false);
  prepare(begin, 0);
  LADNN_NO_UNROLL
  for (int first = begin, stage = 0; first < end; first += kDepth, stage ^= 1) {
    blocked::await_copies();
    sync_block();
    if (first + kDepth < end) prepare(first + kDepth, stage ^ 1);
    if (row < end) {
      // Short runs keep single precision within the registers for five blocks.
      product.template add<sizeof(R)>(memory.factors[stage], own.children[stage],
                                      smaller(kDepth, end - first));
    }
  }
  if (row >= end) return;
  sync_warp();
  product.merge_into(own.result, [](R /*old*/, R sum) { return sum; });

  const Window<R> to = side ? whole(left, matrix) : whole(right, matrix);
  LADNN_UNROLL_BY_FOUR
  for (int v = 0; v < vectors; ++v) {
    if (row + lane < end) to(row - node.first + lane, first_vector + v) = own.result.at[v][lane];
  }
}

int last_child_size(int n) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(n - 1)));
}

template <class Record, class R>
constexpr size_t kNumbersIn = sizeof(Record) / sizeof(R);

}  // namespace

template <class R>
template <bool kSingular>
class DivideAndConquer<R>::Launcher {
 public:
  Launcher(const DivideAndConquer& plan, Band<R> band, R* values, uint32_t* faults)
      : plan_(plan), n_(plan.n_) {
    auto* columns = reinterpret_cast<Column<R>*>(plan.columns_);
    const MergeState<R> state{reinterpret_cast<Pole<R>*>(plan.poles_),
                              reinterpret_cast<Root<R>*>(plan.roots_),
                              reinterpret_cast<Row<R>*>(plan.rows_),
                              {columns, columns + (kSingular ? plan.count_ * n_ : 0)},
                              reinterpret_cast<Private<R>*>(plan.privates_)};
    job_ = {n_,           static_cast<int>(plan.count_),
            plan.sides_,  band,
            plan.scales_, state,
            plan.wanted_, plan.order_,
            values,       faults};
  }

  void run(const Matrices<R>& right, const Matrices<R>& left) const {
    int from = std::countr_zero(static_cast<unsigned>(last_child_size(n_) / kLeaf)) % 2;
    launch(plan_.backend_, solve_leaves<R, kSingular>,
           {plan_.count_ * blocked::tiles_in(n_), kLeaf, sizeof(LeafMemory<R, kSingular>)}, job_,
           plan_.vectors_[from]);
    for (int size = 2 * kLeaf; size / 2 < n_; size *= 2, from ^= 1) {
      merge(size);
      if (plan_.sides_ == 0) continue;
      const bool last = size >= n_;
      combine(size, plan_.vectors_[from], last ? right : stored(from ^ 1, 0, size),
              last ? left : stored(from ^ 1, kSingular, size));
    }
  }

 private:
  Matrices<R> stored(int which, int side, int size) const {
    return Matrices<R>::column_major(plan_.vectors_[which] + side * plan_.count_ * n_ * size, size,
                                     n_, Batch{1, {plan_.count_}});
  }

  void merge(int size) const {
    constexpr int kLeastTerms = 8, kSplitThreads = 128;
    const int indices = std::min(size, n_);
    const int64_t spare = plan_.backend_.limits().multiprocessors *
                          crossovers::kSecularThreadsForMultiprocessor / (plan_.tuned_count_ * n_);
    const auto lanes = static_cast<int>(std::bit_floor(static_cast<uint64_t>(
        std::clamp<int64_t>(spare, 1, std::min(kWarpSize, indices / kLeastTerms)))));
    const int fused = round_up(indices * lanes, kWarpSize);
    const auto run = [&](int phases, int threads) {
      const auto blocks = static_cast<int>(ceil_div(int64_t{n_} * lanes, threads));
      launch(plan_.backend_, merge_nodes<R, kSingular>, {plan_.count_ * blocks, threads}, job_,
             size, phases, std::countr_zero(static_cast<unsigned>(lanes)), blocks);
    };
    const bool last = size >= n_, goes_on = !last || plan_.sides_ > 0;
    const int second = (last ? kSorting : 0) | (goes_on ? kCorrection : 0);
    if (fused <= kMostMergeThreads) return run(kRoots | second | (goes_on ? kVectors : 0), fused);
    run(kRoots, kSplitThreads);
    run(second, kSplitThreads);
    if (goes_on) run(kVectors, kSplitThreads);
  }

  void combine(int size, const R* from, const Matrices<R>& right, const Matrices<R>& left) const {
    using Memory = ProductMemory<R>;
    const int warps = std::min(kMostProductWarps, size / 2 / kTile);
    const int across = blocked::tiles_in(size < n_ ? size : plan_.wanted_.count);
    const auto down = static_cast<int>(ceil_div(blocked::tiles_in(n_), warps));
    launch(plan_.backend_, combine_children<R, kSingular>,
           {plan_.sides_ * plan_.count_ * down * across, warps * kWarpSize,
            sizeof(Memory) - (kMostProductWarps - warps) * sizeof(Memory::of_warp[0])},
           job_, size, across, down, from, right, left);
  }

  const DivideAndConquer& plan_;
  int n_;
  Job<R> job_;
};

template <class R>
DivideAndConquer<R>::DivideAndConquer(const Problem& problem, WorkspaceBundle& bundle, Form form,
                                      Wanted wanted, bool batch_invariant)
    : backend_(backend_of(problem)),
      singular_(form == Form::Bidiagonal),
      may_bisect_(!batch_invariant),
      wanted_(wanted),
      n_(static_cast<int>(problem.min_side())),
      sides_(wanted.vectors ? 1 + singular_ : 0),
      count_(problem.batch_size()),
      tuned_count_(tuned_count(problem, batch_invariant)),
      scales_(bundle.take<R>(count_, 2)),
      poles_(bundle.take<R>(count_, n_, kNumbersIn<Pole<R>, R>)),
      roots_(bundle.take<R>(count_, n_, kNumbersIn<Root<R>, R>)),
      rows_(bundle.take<R>(count_, n_, kNumbersIn<Row<R>, R>)),
      columns_(bundle.take<R>(1 + singular_, count_, n_, kNumbersIn<Column<R>, R>)),
      privates_(bundle.take<R>(count_, n_, kNumbersIn<Private<R>, R>)),
      order_(bundle.take<int32_t>(count_, wanted.count)),
      vectors_{bundle.take<R>(sides_, count_, n_, last_child_size(n_)),
               bundle.take<R>(n_ > 2 * kLeaf ? sides_ : 0, count_, n_, last_child_size(n_) / 2)} {}

template <class R>
void DivideAndConquer<R>::run(Band<R> band, R* values, const Matrices<R>& right,
                              const Matrices<R>& left, const staging::Status& status) const {
  if (may_bisect_ && bisection_pays(backend_.limits(), wanted_, n_, count_, sizeof(R))) {
    return bisect(backend_, band, n_, count_, singular_, wanted_, values);
  }
  if (singular_) return Launcher<true>(*this, band, values, status.ranks).run(right, left);
  Launcher<false>(*this, band, values, status.ranks).run(right, left);
}

template class DivideAndConquer<float>;
template class DivideAndConquer<double>;

}  // namespace ladnn::cuda::spectral
