// Left-looking Cholesky for small batches: a chain with a block for each tile, a block column after
// another. A word for each row of tiles counts those that are stored.
#include "cuda/blocked/tile_link.cuh"
#include "cuda/staging/status.cuh"

namespace ladnn::cuda::blocked {
namespace {

/// In each block column the diagonal tiles of all matrices come first.
struct TilePlace {
  int matrix, row, col;

  LADNN_DEVICE TilePlace(int link, int count, int tiles) {
    const auto [height, index] = PlaceInTriangle(link, count, tiles);
    col = tiles - height;
    matrix = index < count ? index : (index - count) / (height - 1);
    row = index < count ? col : col + 1 + (index - count) % (height - 1);
  }
};

/// The link holds the conjugate of what remains of the diagonal tile `to`. Returns its first
/// leading minor that is not positive, or 0.
template <class T>
LADNN_DEVICE int factor_tile(TileLink<T, true>& link, Window<T> to) {
  int bad_minor = 0;
  // Every thread factors the corner for itself, which takes less time than passing it round.
  const auto factor_corner = [&](int first, T(&x)[kCorner]) {
    if (link.line / kCorner == first / kCorner) {
      link.memory.corner[link.line % kCorner][link.part] = lanes::conj(link.rest[0]);
    }
    sync_block();
    T a[kCorner][kCorner];
    LADNN_UNROLL
    for (int i = 0; i < kCorner; ++i) link.read_corner(link.memory.corner[i], a[i]);
    LADNN_UNROLL
    for (int k = 0; k < kCorner; ++k) {
      const Real<T> minor = lanes::real(a[k][k]);
      if (!(minor > 0) && bad_minor == 0) bad_minor = first + k + 1;
      const lanes::Root<Real<T>> root(minor);
      x[k] = lanes::select(link.line == first + k, T(root.value), x[k] * root.inverse);
      LADNN_UNROLL
      for (int i = k + 1; i < kCorner; ++i) {
        a[i][k] = a[i][k] * root.inverse;
        x[i] = lanes::mul_add(-a[i][k], x[k], x[i]);
        LADNN_UNROLL
        for (int j = k + 1; j <= i; ++j) {
          a[i][j] = lanes::mul_add(-a[i][k], lanes::conj(a[j][k]), a[i][j]);
        }
      }
    }
  };
  link.sweep(to.cols, factor_corner, [&](int j, T value) {
    value = lanes::select(j <= link.line, lanes::conj_if(j < link.line, value), lanes::zero<T>());
    link.memory.diagonal.rows[link.line][j] = value;
    if (link.line < to.rows && j < to.cols) to(link.line, j) = lanes::conj_if(to.conjugate, value);
    sync_block();
  });
  return bad_minor <= to.rows ? bad_minor : 0;
}

/// The link holds what remains of `to`, conjugated unless the factor is stored conjugated.
template <class T>
LADNN_DEVICE void solve_tile(TileLink<T, true>& link, Window<const T> diagonal, Window<T> to) {
  constexpr int kRows = kTile * kWarpSize / kLinkThreads;
  const int top = warp_index() * kRows;
  fetch_corner<kRows, kTile>(diagonal.block(top, 0, kRows, kTile),
                             [&](int i, int j) { return &link.memory.diagonal.rows[top + i][j]; });
  await_copies();
  sync_block();
  const auto divide = [](int /*place*/, T root, T x) {
    return x * lanes::reciprocal(lanes::real(root));
  };
  link.sweep(
      kTile, [&](int first, T(&x)[kCorner]) { link.substitute(first, x, divide); },
      [&](int j, T value) {
        if (link.line < to.rows) to(link.line, j) = lanes::conj(value);
      });
}

template <class T>
__global__ void __launch_bounds__(kLinkThreads, kFewestLinkBlocks<T>)
    link_cholesky(const __grid_constant__ CholeskyTask<T> task, int count, Links links,
                  uint32_t* ranks) {
  await_kernel_ahead();
  TileLink<T, true> link;
  const int tiles = tiles_in(task.src.rows);
  const TilePlace place(link.draw(links), count, tiles);
  const int top = place.row * kTile, first = place.col * kTile;
  const bool is_diagonal = top == first;
  const Window<const T> src = whole(task.src, place.matrix).block(top, first, kTile, kTile);
  const Window<T> dst = whole(task.dst, place.matrix), to = dst.block(top, first, kTile, kTile);
  const auto stored = [&](int row) {
    return links.words + (int64_t{place.matrix} * tiles + row) * kCountPitch;
  };

  link.fetch(link.line >= src.rows ? 0 : (is_diagonal ? link.line + 1 : kTile),
             [&](int j) { return &src(link.line, j); });
  lanes::Screen<Real<T>> screen;
  link.multiply(
      dst.block(top, 0, kTile, first), dst.block(first, 0, kTile, first).transposed().conjugated(),
      // Half of the lanes read each count.
      [&] {
        return static_cast<int>(load_acquire(stored(lane_index() % 2 ? place.row : place.col)));
      },
      [&](int j, T entry, T sum) {
        if (is_diagonal && j == link.line) entry = T(lanes::real(entry));
        screen.add(entry);
        return lanes::conj_if(is_diagonal || !dst.conjugate,
                              lanes::conj_if(src.conjugate, entry) - sum);
      });
  if (screen.caught()) staging::report(ranks + place.matrix, Fault::NonFinite);

  if (is_diagonal) {
    const int minor = factor_tile(link, to);
    if (minor != 0 && thread_index() == 0) {
      staging::report(ranks + place.matrix, Fault::BadDiagonal, first + minor);
    }
  } else {
    await_count(stored(place.col), place.col + 1);
    solve_tile<T>(link, dst.block(first, first, kTile, kTile), to);
  }
  raise_count(stored(place.row));
  if (!is_diagonal) clear(dst.block(first, top, kTile, kTile));
}

template <class T>
class ChainedCholesky {
 public:
  static const char* decline(const Problem& problem) {
    if (const char* reason = TileLink<T, true>::decline(problem)) return reason;
    return decline_outside(problem, INT32_MAX / 2, "its sides must fit 30 bits");
  }
  static BatchRange preferred(const Problem& problem) {
    return crossovers::chained_cholesky(problem);
  }

  ChainedCholesky(const Problem& problem, WorkspaceBundle& bundle)
      : problem_(problem),
        tiles_(tiles_in(problem.rows())),
        chain_(problem, bundle, int64_t{tiles_} * kCountPitch) {
    limit_blocks(bundle, problem, triangle(tiles_));
  }

  void run() const {
    const CudaBackend& backend = backend_of(problem_);
    const int64_t count = problem_.batch_size();
    chain_.clear(backend);
    launch(backend, link_cholesky<T>, TileLink<T, true>::grid(count * triangle(tiles_)),
           task_of<Cholesky, T>(problem_), static_cast<int>(count), chain_.links,
           chain_.status.ranks);
    staging::finish(problem_, chain_.status);
  }

 private:
  const Problem& problem_;
  int tiles_;
  Chain chain_;
};

}  // namespace

Algorithm chained_cholesky() {
  return algorithm<ChainedCholesky>("chained", Attribute::CAPTURABLE);
}

}  // namespace ladnn::cuda::blocked
