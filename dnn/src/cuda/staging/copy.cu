// A block holds one tile of one matrix in shared memory. It reads the tile in the order in which
// the source lies and writes it in the destination's, so both sides coalesce.
#include "cuda/staging/copy.h"

#include "cuda/blocked/transfer.cuh"
#include "cuda/launch.cuh"
#include "cuda/staging/status.cuh"

namespace ladnn::cuda::staging {
namespace {

constexpr int kMostThreads = 256, kEntriesPerThread = 8;
constexpr int64_t kTileEntries = int64_t{kMostThreads} * kEntriesPerThread, kTileWidth = 64;

/// Cuts matrices into tiles of nearly equal size, so that 33 x 33 is one tile and not four.
struct Tiling {
  int64_t rows, cols;
  int tile_cols, tile_rows, across, down, threads;

  Tiling(int64_t rows, int64_t cols)
      : rows(rows),
        cols(cols),
        tile_cols(even_share(cols, std::max(kTileWidth, kTileEntries / rows))),
        tile_rows(even_share(rows, kTileEntries / tile_cols)),
        across(static_cast<int>(ceil_div(cols, tile_cols))),
        down(static_cast<int>(ceil_div(rows, tile_rows))),
        threads(kWarpSize * static_cast<int>(ceil_div(int64_t{tile_rows} * tile_cols,
                                                      int64_t{kWarpSize} * kEntriesPerThread))) {}

  /// Odd, so that a column meets every bank.
  LADNN_PORTABLE int pitch() const { return tile_cols | 1; }
  Grid grid(int64_t batch, size_t element_size) const {
    return {batch * across * down, threads, element_size * tile_rows * pitch()};
  }

 private:
  static int even_share(int64_t size, int64_t most) {
    return static_cast<int>(ceil_div(size, ceil_div(size, most)));
  }
};

/// This block's tile.
struct Tile {
  int matrix, rows, cols, pitch, threads;
  int64_t first_row, first_col;

  LADNN_DEVICE explicit Tile(const Tiling& tiling)
      : pitch(tiling.pitch()), threads(tiling.threads) {
    const int band = block_index() / tiling.across;
    matrix = band / tiling.down;
    first_row = int64_t{band % tiling.down} * tiling.tile_rows;
    first_col = int64_t{block_index() % tiling.across} * tiling.tile_cols;
    rows = at_most(tiling.rows - first_row, tiling.tile_rows);
    cols = at_most(tiling.cols - first_col, tiling.tile_cols);
  }

  /// Calls `visit(slot in shared memory, row, column)` for this thread's entries, with neighbouring
  /// threads on neighbouring addresses of `order`.
  template <class T, class Visit>
  LADNN_DEVICE void for_each(const Matrices<T>& order, Visit visit) const {
    const bool along_rows = distance(order.col_stride) <= distance(order.row_stride);
    const int length = along_rows ? cols : rows, lines = along_rows ? rows : cols;
    const int line_step = threads / length, place_step = threads % length;
    int line = thread_index() / length, place = thread_index() % length;
    LADNN_UNROLL
    for (int i = 0; i < kEntriesPerThread; ++i) {
      const int row = along_rows ? line : place, col = along_rows ? place : line;
      if (line < lines) visit(row * pitch + col, first_row + row, first_col + col);
      place += place_step;
      line += line_step + (place >= length ? 1 : 0);
      place -= place >= length ? length : 0;
    }
  }

 private:
  static LADNN_DEVICE int at_most(int64_t left, int size) {
    return left < size ? static_cast<int>(left) : size;
  }
  static LADNN_DEVICE int64_t distance(int64_t stride) { return stride < 0 ? -stride : stride; }
};

template <class T>
struct Source {
  Matrices<const T> matrices;
  Part part;
  Diagonal diagonal;
  bool spares_rest = false, mirrors = false;

  /// Fills the tile in shared memory, with zeros for what is not read.
  LADNN_DEVICE void read(const Tile& tile, T* entries) const {
    const T* matrix = matrices.at(tile.matrix);
    tile.for_each(matrices, [&](int slot, int64_t row, int64_t col) {
      const bool wanted = row < matrices.rows && col < matrices.cols && part.contains(row, col) &&
                          (row != col || diagonal != Diagonal::Ones);
      if (mirrors && row < col) return;
      entries[slot] = wanted ? matrix[matrices.offset(row, col)] : lanes::zero<T>();
    });
    if (mirrors) {
      tile.for_each(matrices.transposed(), [&](int slot, int64_t i, int64_t j) {
        if (i < j) entries[slot] = lanes::conj(matrix[matrices.offset(j, i)]);
      });
    }
    sync_block();
  }

  LADNN_DEVICE T on_diagonal(T entry) const {
    if (diagonal == Diagonal::Ones) return lanes::constant<T>(1);
    return diagonal == Diagonal::Real ? T(lanes::real(entry)) : entry;
  }
};

template <class T>
LADNN_DEVICE Fault diagonal_fault(Diagonal rule, T entry) {
  if (rule == Diagonal::Positive && !(lanes::real(entry) > 0)) return Fault::BadDiagonal;
  if (!lanes::is_zero(entry)) return Fault::None;
  if (rule == Diagonal::NonZero) return Fault::BadDiagonal;
  return rule == Diagonal::Pivots ? Fault::SingularLU : Fault::None;
}

/// Factors go by row, by column or by matrix, so a diagonal walk that bends at the edge meets them
/// all.
template <class T>
LADNN_DEVICE bool is_scaled(const Tile& tile, const Scaling& scaling) {
  if (!scaling.magnitudes.data) return false;
  const int32_t* magnitudes = scaling.magnitudes.at(tile.matrix);
  bool scaled = false;
  for (int i = thread_index(); i < tile.rows || i < tile.cols; i += tile.threads) {
    const int64_t at = scaling.magnitudes.offset(tile.first_row + smaller(i, tile.rows - 1),
                                                 tile.first_col + smaller(i, tile.cols - 1));
    scaled |= scale_for<lanes::Real<T>>(magnitudes[at], scaling.target) != 1;
  }
  return sync_block_any(scaled);
}

/// A tile that lies off the diagonal and is not scaled needs no rule for single entries. Returns
/// false, having done nothing, for any other tile, or for one that holds NaN or Inf.
template <class T>
LADNN_DEVICE bool copy_plain_tile(const Tile& tile, const Source<T>& from, const Matrices<T>& to,
                                  const Scaling& scaling) {
  constexpr int kShortestLine = 16;
  const Matrices<const T>& source = from.matrices;
  const int64_t last_row = tile.first_row + tile.rows - 1,
                last_col = tile.first_col + tile.cols - 1;
  const bool whole =
      from.part.below && from.part.diagonal && from.part.above && from.diagonal == Diagonal::Plain;
  if (!whole && last_row >= tile.first_col && last_col >= tile.first_row) return false;
  if (smaller(tile.rows, tile.cols) < kShortestLine || is_scaled<T>(tile, scaling)) return false;
  const auto window = [&]<class U>(const Matrices<U>& view) {
    return Window<U>{view.at(tile.matrix) + view.offset(tile.first_row, tile.first_col),
                     tile.rows,
                     tile.cols,
                     view.row_stride,
                     view.col_stride,
                     view.conjugate};
  };
  if (!from.part.contains(tile.first_row, tile.first_col)) {
    if (from.spares_rest || from.mirrors) return !from.mirrors;
    blocked::for_each_entry(window(to),
                            [](int /*i*/, int /*j*/, T& entry) { entry = lanes::zero<T>(); });
    return true;
  }
  if (last_row >= source.rows || last_col >= source.cols) return false;

  T* const entries = blocked::block_memory<T>();
  blocked::for_each_entry(window(source), [&](int i, int j, const T& entry) {
    blocked::copy_async(entries + i * tile.pitch + j, &entry);
  });
  blocked::await_copies();
  lanes::Screen<lanes::Real<T>> screen;
  blocked::for_each_entry(window(source), [&](int i, int j, const T& /*entry*/) {
    screen.add(entries[i * tile.pitch + j]);
  });
  if (sync_block_any(screen.caught())) return false;
  blocked::for_each_entry(window(to), [&](int i, int j, T& entry) {
    entry = lanes::conj_if(source.conjugate != to.conjugate, entries[i * tile.pitch + j]);
  });
  return true;
}

template <class T>
__global__ void __launch_bounds__(kMostThreads)
    copy_tiles(Tiling tiling, Source<T> from, Matrices<T> to, Scaling scaling, uint32_t* ranks,
               Fault non_finite_means) {
  await_kernel_ahead();
  using R = lanes::Real<T>;
  const Tile tile(tiling);
  if (copy_plain_tile(tile, from, to, scaling)) return;
  T* entries = shared_memory<T>();
  from.read(tile, entries);

  T* target = to.at(tile.matrix);
  const int32_t* magnitudes =
      scaling.magnitudes.data ? scaling.magnitudes.at(tile.matrix) : nullptr;
  uint32_t worst = 0;
  const auto note = [&](uint32_t rank) { worst = rank > worst ? rank : worst; };
  const auto screened = [&](T entry, Fault fault) {
    if (!ranks || !lanes::has_non_finite(entry)) return entry;
    note(rank_of(fault));
    return lanes::zero<T>();
  };
  tile.for_each(to, [&](int slot, int64_t row, int64_t col) {
    T entry =
        screened(row == col ? from.on_diagonal(entries[slot]) : entries[slot], non_finite_means);
    if (magnitudes && scaling.part.contains(row, col)) {
      const R scale = scale_for<R>(magnitudes[scaling.magnitudes.offset(row, col)], scaling.target);
      entry =
          screened(entry * (scaling.undo ? lanes::inverse_scale(scale) : scale), Fault::Overflow);
    }
    if (row == col) note(rank_of(diagonal_fault(from.diagonal, entry), row + 1));
    target[to.offset(row, col)] = lanes::conj_if(from.matrices.conjugate != to.conjugate, entry);
  });
  if (ranks && fault_of(worst) != Fault::None) {
    report(ranks + tile.matrix, fault_of(worst), index_of(worst));
  }
}

// Each thread walks down part of one column.
template <class T>
__global__ void __launch_bounds__(kMostThreads)
    measure_tiles(Tiling tiling, Source<T> from, Matrices<int32_t> magnitudes) {
  const Tile tile(tiling);
  T* entries = shared_memory<T>();
  from.read(tile, entries);

  int32_t* results = magnitudes.at(tile.matrix);
  const bool per_column = magnitudes.col_stride != 0;
  const int walkers = tile.threads > tile.cols ? tile.threads / tile.cols : 1;
  int32_t largest = 0;
  for (int walk = thread_index(); walk < walkers * tile.cols; walk += tile.threads) {
    const int col = walk % tile.cols;
    if (per_column) largest = 0;
    for (int row = walk / tile.cols; row < tile.rows; row += walkers) {
      T entry = entries[row * tile.pitch + col];
      if (tile.first_row + row == tile.first_col + col) entry = from.on_diagonal(entry);
      const int32_t word = lanes::high_word(lanes::abs_max(entry));
      if (word > largest && !lanes::has_non_finite(entry)) largest = word;
    }
    if (per_column && largest > 0) atomicMax(results + tile.first_col + col, largest);
  }
  if (per_column) return;
  largest = warp_max(largest);
  if (thread_index() % kWarpSize == 0) atomicMax(results, largest);
}

}  // namespace

template <class T>
void copy(const CudaBackend& backend, const Matrices<const T>& from, const Matrices<T>& to,
          const Copy& how) {
  if (to.rows == 0 || to.cols == 0) return;
  const Tiling tiling(to.rows, to.cols);
  launch(backend, copy_tiles<T>, follow(tiling.grid(to.batch.size(), sizeof(T))), tiling,
         {from, how.part, how.diagonal, how.spares_rest, how.mirrors}, to, how.scaling,
         how.status.ranks, how.non_finite_means);
}

template <class T>
void measure(const CudaBackend& backend, const Matrices<const T>& from, const Copy& how) {
  const Matrices<int32_t>& magnitudes = how.scaling.magnitudes;
  const int64_t batch = magnitudes.batch.size();
  check_cuda(cudaMemsetAsync(magnitudes.data, 0, sizeof(int32_t) * batch * magnitudes.cols,
                             backend.stream()),
             "clear the scales");
  const Tiling tiling(from.rows, from.cols);
  const Part part = how.part == Part{} ? how.scaling.part : how.part;
  launch(backend, measure_tiles<T>, tiling.grid(batch, sizeof(T)), tiling,
         {from, part, how.diagonal}, magnitudes);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LADNN_INSTANTIATE(T)                                                           \
  template void copy(const CudaBackend&, const Matrices<const T>&, const Matrices<T>&, \
                     const Copy&);                                                     \
  template void measure(const CudaBackend&, const Matrices<const T>&, const Copy&);
// NOLINTEND(bugprone-macro-parentheses)
LADNN_INSTANTIATE(float)
LADNN_INSTANTIATE(double)
LADNN_INSTANTIATE(lanes::Complex<float>)
LADNN_INSTANTIATE(lanes::Complex<double>)

}  // namespace ladnn::cuda::staging
