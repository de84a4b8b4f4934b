// A block takes up to 32 neighbouring columns, with its lanes across them, which suits row-major
// vectors. A few long columns are shared by
// the blocks of a cluster.
#include "cuda/staging/signs.h"

#include <bit>

#include "cuda/blocked/transfer.cuh"
#include "cuda/cluster.cuh"
#include "cuda/launch.cuh"
#include "lanes/arithmetic.h"

namespace ladnn::cuda::staging {
namespace {

constexpr double kShareOfLargest = 0.999;
constexpr int kMostThreads = 1024, kRowsForThread = 16;

template <class T>
struct Findings {
  T phases[kWarpSize];
  int32_t leaders[kWarpSize];
  lanes::Real<T> largest_in_block[kWarpSize], largest[kWarpSize][kWarpSize];
};

/// The columns may have any length, so no entry is squared as it is.
template <class T>
LADNN_DEVICE lanes::Real<T> modulus_of(T entry) {
  if constexpr (lanes::kIsComplex<T>) {
    const auto scale = lanes::unit_scale(lanes::abs_max(entry));
    return lanes::square_root(lanes::abs2(entry * scale)) * lanes::inverse_scale(scale);
  } else {
    return lanes::abs(entry);
  }
}

/// `width` is a power of two, and `cluster` blocks share each tile.
template <class T>
__global__ void __launch_bounds__(kMostThreads)
    turn_columns(Matrices<T> vectors, Matrices<T> partners, int width, int tiles, int cluster) {
  using R = lanes::Real<T>;
  const int rank = block_index() % cluster, job = block_index() / cluster;
  const int matrix = job / tiles, first = job % tiles * width;
  const Window<T> tile = whole(vectors, matrix).block(0, first, INT32_MAX, width);
  const int col = thread_index() % width, step = cluster * thread_count() / width;
  const int top = (rank * thread_count() + thread_index()) / width;
  const auto for_own_rows = [&](auto visit) {
    // Reads run ahead of writes, which the compiler cannot know to be safe.
    constexpr int kAhead = sizeof(T) == 4 ? 8 : 4;
    const int end = col < tile.cols ? tile.rows : 0;
    LADNN_NO_UNROLL
    for (int row = top; row < end; row += kAhead * step) {
      T entries[kAhead] = {};
      LADNN_UNROLL
      for (int i = 0; i < kAhead; ++i) {
        if (row + i * step < end) entries[i] = tile(row + i * step, col);
      }
      LADNN_UNROLL
      for (int i = 0; i < kAhead; ++i) {
        if (row + i * step < end) visit(row + i * step, entries[i]);
      }
    }
  };
  auto& found = *shared_memory<Findings<T>>();
  const auto sync_all = [&] { cluster > 1 ? sync_cluster() : sync_block(); };

  R largest = 0;
  for_own_rows([&](int, T entry) { largest = lanes::max(largest, modulus_of(entry)); });
  for (int bit = width; bit < kWarpSize; bit *= 2) {
    largest = lanes::max(largest, shuffle_xor(largest, bit));
  }
  found.largest[warp_index()][lane_index()] = largest;
  if (thread_index() < width) found.leaders[col] = tile.rows - 1;
  sync_block();

  for (int warp = 0; warp < warp_count(); ++warp) {
    largest = lanes::max(largest, found.largest[warp][col]);
  }
  if (cluster > 1) {
    if (thread_index() < width) found.largest_in_block[col] = largest;
    sync_cluster();
    for (int peer = 0; peer < cluster; ++peer) {
      largest = lanes::max(largest, *in_peer(found.largest_in_block + col, peer));
    }
  }
  const R enough = static_cast<R>(kShareOfLargest) * largest;
  for_own_rows([&](int row, T entry) {
    if (modulus_of(entry) >= enough) atomicMin(found.leaders + col, row);
  });
  sync_all();

  int leader = found.leaders[col];
  for (int peer = 0; peer < cluster && cluster > 1; ++peer) {
    leader = smaller(leader, *in_peer(found.leaders + col, peer));
  }
  const T before = col < tile.cols ? lanes::conj_if(tile.conjugate, tile(leader, col)) : T(1);
  const R modulus = modulus_of(before);
  T phase;
  if constexpr (lanes::kIsComplex<T>) {
    phase = {before.re / modulus, -before.im / modulus};
  } else {
    phase = lanes::copysign(R{1}, before);
  }
  if (thread_index() < width) found.phases[col] = phase;
  sync_all();

  phase = lanes::conj_if(tile.conjugate, phase);
  for_own_rows(
      [&](int row, T entry) { tile(row, col) = row == leader ? T(modulus) : entry * phase; });
  if (!partners.data) return;
  blocked::for_each_entry(whole(partners, matrix).block(0, first, INT32_MAX, tile.cols),
                          rank * warp_count() + warp_index(), cluster * warp_count(),
                          [&](int /*row*/, int j, T& entry) {
                            entry = entry * lanes::conj_if(partners.conjugate, found.phases[j]);
                          });
}

}  // namespace

void fix_signs(const Problem& problem, const Operand& vectors, const Operand& partners) {
  const int64_t cols = vectors.matrices.cols;
  const auto width = static_cast<int>(std::bit_ceil(std::min<uint64_t>(cols, kWarpSize)));
  const auto tiles = static_cast<int>(ceil_div(cols, width));
  const int64_t rows = std::max(vectors.matrices.rows, partners.matrices.rows);
  const int64_t warps = ceil_div(rows * width, int64_t{kRowsForThread} * kWarpSize);
  const auto threads = static_cast<int>(std::min<int64_t>(warps * kWarpSize, kMostThreads));
  const DeviceLimits& limits = backend_of(problem).limits();
  const int64_t jobs = vectors.matrices.batch.size() * tiles;
  const int64_t useful = std::min(warps * kWarpSize / kMostThreads, limits.multiprocessors / jobs);
  const auto cluster = static_cast<int>(std::bit_floor(static_cast<uint64_t>(
      std::clamp<int64_t>(useful, 1, limits.has_clusters ? kPortableCluster : 1))));
  dispatch_dtype<lanes::Complex>(problem.dtype, [&]<class T>(T) {
    const size_t unused = sizeof(lanes::Real<T>) * (kMostThreads - threads);
    launch(backend_of(problem), turn_columns<T>,
           {jobs * cluster, threads, sizeof(Findings<T>) - unused, cluster},
           vectors.matrices.as<T>(), partners.matrices.as<T>(), width, tiles, cluster);
  });
}

}  // namespace ladnn::cuda::staging
