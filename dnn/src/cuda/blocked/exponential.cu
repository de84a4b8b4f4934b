// exp of a Hermitian matrix by scaling and squaring, which takes about ten products where an
// eigendecomposition costs several times that. A block holds one matrix: each thread has a 4 x 4
// tile of the lower triangle in registers, and the two factors of a product lie in shared memory.
// The Taylor polynomial of degree 8 takes three products (Bader, Blanes and Casas, 2019).
#include "cuda/launch.cuh"
#include "cuda/own_algorithms.h"
#include "cuda/warp.cuh"
#include "lanes/arrays.h"

namespace ladnn::cuda::blocked {
namespace {

using lanes::Real;

// Two warps share each square of the lower triangle.
constexpr int kTile = 4, kSquare = 32, kTilesAcross = kSquare / kTile;
// From here on, this beats an eigendecomposition, but not in Complex128, whose tiles spill.
constexpr int kLeastPreferredSide = 17;

constexpr int threads_for(int squares) { return squares * (squares + 1) * kWarpSize; }

/// What registers allow.
template <class T>
constexpr int kMostSquares = sizeof(T) == 4 ? 4 : (sizeof(T) == 8 ? 3 : 2);

template <class T>
struct alignas(16) TileRow {
  T items[kTile];
};

/// The thread's place in a matrix, and the steps that the block takes together.
template <class T>
class HermitianTiles {
 public:
  using Tile = T[kTile][kTile];

  static constexpr size_t shared_bytes(int side) {
    return sizeof(T) * (2 * side * (side + kTile) + kWarpSize);
  }

  LADNN_DEVICE explicit HermitianTiles(int n) : n_(n), pitch_(round_up(n, kSquare) + kTile) {
    int down = 0, across = warp_index() / 2;
    while (across > down) across -= ++down;
    top_ = down * kSquare + (warp_index() % 2 * kWarpSize + lane_index()) / kTilesAcross * kTile;
    left_ = across * kSquare + lane_index() % kTilesAcross * kTile;
  }

  /// The other threads' tiles lie above the diagonal, and count for nothing.
  LADNN_DEVICE bool is_lower() const { return left_ <= top_; }

  /// Calls `f(i, j, is on the diagonal)` for each entry of a tile.
  template <class F>
  LADNN_DEVICE void for_each(F f) const {
    LADNN_UNROLL
    for (int e = 0; e < kTile * kTile; ++e) {
      const int i = e / kTile, j = e % kTile;
      f(i, j, i == j && top_ == left_ && top_ + i < n_);
    }
  }

  LADNN_DEVICE void load(const Matrices<const T>& src, Tile& a) const {
    const T* matrix = src.at(block_index());
    for_each([&](int i, int j, bool on_diagonal) {
      const int row = top_ + i, col = left_ + j;
      const T entry = col <= row && row < n_ ? matrix[src.offset(row, col)] : lanes::zero<T>();
      a[i][j] = on_diagonal ? T(lanes::real(entry)) : lanes::conj_if(src.conjugate, entry);
    });
  }

  /// Makes `entry(i, j, is on the diagonal)`, with its mirror image, factor 0 or 1.
  template <class Entry>
  LADNN_DEVICE void publish(int which, Entry entry) const {
    if (!is_lower()) return;
    Tile tile;
    for_each([&](int i, int j, bool on_diagonal) {
      const T value = entry(i, j, on_diagonal);
      tile[i][j] = on_diagonal ? T(lanes::real(value)) : value;
    });
    LADNN_UNROLL
    for (int i = 0; i < kTile; ++i) {
      TileRow<T> own, mirrored;
      LADNN_UNROLL
      for (int j = 0; j < kTile; ++j) {
        mirrored.items[j] = lanes::conj(tile[j][i]);
        own.items[j] = lanes::select(j > i && top_ == left_, mirrored.items[j], tile[i][j]);
      }
      run(which, left_ + i, top_) = mirrored;
      run(which, top_ + i, left_) = own;
    }
  }

  /// sum += factor 0 times factor `second`. They commute, so the product is Hermitian.
  LADNN_DEVICE void add_product(int second, Tile& sum) const {
    sync_block();
    for (int from = 0; from < n_; from += kTile) {
      LADNN_UNROLL
      for (int k = 0; k < kTile; ++k) {
        const TileRow<T> x = run(0, from + k, top_), y = run(second, from + k, left_);
        for_each([&](int i, int j, bool /*on_diagonal*/) {
          sum[i][j] = lanes::mul_add(lanes::conj(x.items[i]), y.items[j], sum[i][j]);
        });
      }
    }
    sync_block();
  }

  /// Writes factor 0.
  LADNN_DEVICE void store(T* matrix, bool failed) const {
    for (int row = warp_index(); row < n_; row += warp_count()) {
      for (int col = lane_index(); col < n_; col += kWarpSize) {
        matrix[row * n_ + col] = failed ? lanes::not_a_number<T>() : factor(0)[row * pitch_ + col];
      }
    }
  }

  /// Combines a value from each thread, in a fixed order.
  template <class Combine>
  LADNN_DEVICE Real<T> gather(Real<T> own, Combine combine) const {
    auto* of_warps = reinterpret_cast<Real<T>*>(factor(2));
    own = reduce(own, combine);
    if (lane_index() == 0) of_warps[warp_index()] = own;
    sync_block();
    return reduce(lane_index() < warp_count() ? of_warps[lane_index()] : Real<T>(0), combine);
  }

  /// The thread's share of the squared Frobenius norm.
  LADNN_DEVICE Real<T> squares(const Tile& a) const {
    Real<T> sum = 0;
    lanes::for_each(a, [&](T x) { sum = lanes::add_abs2(sum, x); });
    if (!is_lower()) return 0;
    return left_ < top_ ? 2 * sum : sum;
  }

 private:
  LADNN_DEVICE T* factor(int which) const {
    return shared_memory<T>() + which * (pitch_ - kTile) * pitch_;
  }
  LADNN_DEVICE TileRow<T>& run(int which, int row, int col) const {
    return *reinterpret_cast<TileRow<T>*>(factor(which) + (row * pitch_ + col));
  }

  int n_, pitch_, top_, left_;
};

/// Halves `a` until the polynomial is accurate for it, gives its square, and returns how often.
template <class T>
LADNN_DEVICE int scale_down(const HermitianTiles<T>& tiles, T (&a)[kTile][kTile],
                            T (&square)[kTile][kTile]) {
  using R = Real<T>;
  constexpr R kLargestNorm = sizeof(R) == 4 ? 0.5 : 0.0625;
  const R largest = tiles.gather(lanes::largest_part(a), [](R x, R y) { return lanes::max(x, y); });
  const R first = lanes::unit_scale(lanes::max(largest, R(1)));
  lanes::multiply(a, first);
  tiles.publish(0, [&](int i, int j, bool /*on_diagonal*/) { return a[i][j]; });
  tiles.add_product(0, square);
  // The sum of the eigenvalues' fourth powers bounds the largest closely.
  const R fourth_powers = tiles.gather(tiles.squares(square), [](R x, R y) { return x + y; });
  const R norm = lanes::square_root(lanes::square_root(fourth_powers));
  const R second = lanes::unit_scale(lanes::max(2 * norm / kLargestNorm, R(1)));
  lanes::multiply(a, second);
  lanes::multiply(square, second * second);
  return -static_cast<int>(lanes::scale_exponent(first) + lanes::scale_exponent(second));
}

/// e = exp(a) - I
template <class T>
LADNN_DEVICE void evaluate_polynomial(const HermitianTiles<T>& tiles, const T (&a)[kTile][kTile],
                                      const T (&a2)[kTile][kTile], T (&e)[kTile][kTile]) {
  using R = Real<T>;
  constexpr double kRoot = 13.304134695650070725, kTwoThirds = 2.0 / 3;  // the root of 177
  constexpr R kX1 = kTwoThirds * (1 + kRoot) / 88, kX2 = kTwoThirds * (1 + kRoot) / 352,
              kX3 = kTwoThirds, kX4 = (29 * kRoot - 271) / (315 * kTwoThirds),
              kX5 = 11 * (kRoot - 1) / (1260 * kTwoThirds),
              kX6 = 11 * (kRoot - 9) / (5040 * kTwoThirds),
              kX7 = (89 - kRoot) / (5040 * kTwoThirds * kTwoThirds), kY2 = (857 - 58 * kRoot) / 630;
  tiles.publish(0, [&](int i, int j, bool /*on_diagonal*/) { return a2[i][j]; });
  tiles.publish(1,
                [&](int i, int j, bool /*on_diagonal*/) { return a[i][j] * kX1 + a2[i][j] * kX2; });
  tiles.add_product(1, e);
  tiles.publish(0, [&](int i, int j, bool /*on_diagonal*/) { return a2[i][j] * kX3 + e[i][j]; });
  tiles.publish(1, [&](int i, int j, bool on_diagonal) {
    return T(on_diagonal ? kX4 : R(0)) + a[i][j] * kX5 + a2[i][j] * kX6 + e[i][j] * kX7;
  });
  tiles.for_each([&](int i, int j, bool /*on_diagonal*/) { e[i][j] = a[i][j] + a2[i][j] * kY2; });
  tiles.add_product(1, e);
}

/// Squares I + e again and again. The identity stays apart, so that eigenvalues far smaller than
/// the largest are not lost beside it, until the whole diagonal has decayed and would cancel
/// against it.
template <class T>
LADNN_DEVICE void square_repeatedly(const HermitianTiles<T>& tiles, int count,
                                    T (&e)[kTile][kTile]) {
  using R = Real<T>;
  bool apart = true;
  for (int done = 0;; ++done) {
    bool near_one = false;
    tiles.for_each([&](int i, int j, bool on_diagonal) {
      near_one |= on_diagonal && lanes::real(e[i][j]) > R(-0.5);
    });
    if (apart && (done == count || !sync_block_any(near_one))) {
      tiles.for_each(
          [&](int i, int j, bool on_diagonal) { e[i][j] = e[i][j] + T(R(on_diagonal)); });
      apart = false;
    }
    tiles.publish(0, [&](int i, int j, bool /*on_diagonal*/) { return e[i][j]; });
    if (done == count) return;
    lanes::multiply(e, apart ? R(2) : R(0));
    tiles.add_product(0, e);
  }
}

template <class T>
__global__ void __launch_bounds__(threads_for(kMostSquares<T>))
    exponentiate(const __grid_constant__ HermitianFunctionTask<T> task, int32_t* info) {
  const HermitianTiles<T> tiles(static_cast<int>(task.src.rows));
  T a[kTile][kTile], square[kTile][kTile] = {}, e[kTile][kTile] = {};
  tiles.load(task.src, a);
  int32_t status = kInfoNonFinite;
  if (!sync_block_any(lanes::has_non_finite(a))) {
    const int halvings = scale_down(tiles, a, square);
    evaluate_polynomial(tiles, a, square, e);
    square_repeatedly(tiles, halvings, e);
    status =
        sync_block_any(tiles.is_lower() && lanes::has_non_finite(e)) ? kInfoOverflow : kInfoSuccess;
  }
  tiles.store(task.dst.at(block_index()), status != kInfoSuccess);
  if (info && thread_index() == 0) info[block_index()] = status;
}

template <class T>
struct BySquaring {
  static Grid grid(const Problem& problem) {
    const auto squares = static_cast<int>(ceil_div(problem.rows(), kSquare));
    return {problem.batch_size(), threads_for(squares),
            HermitianTiles<T>::shared_bytes(squares * kSquare)};
  }

  static const char* decline(const Problem& problem) {
    const auto& param = problem.param<HermitianFunction>();
    if (param.function != HermitianFunction::Function::Exp || param.floor)
      return "it takes Exp without a floor";
    const auto room = static_cast<size_t>(backend_of(problem).limits().shared_bytes_per_block);
    const bool fits =
        problem.rows() <= kMostSquares<T> * kSquare && grid(problem).shared_bytes <= room;
    return fits ? nullptr : "the matrix does not fit in a block";
  }
  static BatchRange preferred(const Problem& problem) {
    return problem.rows() >= kLeastPreferredSide && sizeof(T) < 16 ? kAlwaysPreferred
                                                                   : kNeverPreferred;
  }
  static void run(const Problem& problem) {
    launch(backend_of(problem), exponentiate<T>, grid(problem),
           task_of<HermitianFunction, T>(problem), problem.info());
  }
};

}  // namespace

template <>
Algorithms algorithms<HermitianFunction>() {
  return {algorithm<BySquaring>("squaring", Attribute::CAPTURABLE | Attribute::BATCH_INVARIANT)};
}

}  // namespace ladnn::cuda::blocked
