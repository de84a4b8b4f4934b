// Products on 32 x 32 tiles. A tile belongs to one warp, which is a block of its own, so there are
// no block barriers. Each thread sums 8 x 4 entries while the next operands are on their way.
// The order of the sums depends on nothing but the sizes.
#pragma once

#include "cuda/blocked/tile_fetch.cuh"
#include "lanes/arrays.h"

namespace ladnn::cuda::blocked {

inline constexpr int kTile = kWarpSize;
LADNN_PORTABLE constexpr int tiles_in(int64_t size) {
  return static_cast<int>((size + kTile - 1) / kTile);
}

/// `Height` rows of a tile's width.
template <class T, int Height = kTile>
struct alignas(16) Tile {
  static constexpr int kPitch = pitch_for<T>(kTile);
  T at[Height][kPitch];

  LADNN_DEVICE Rows<T> rows() { return {at[0], kPitch}; }

  /// Starts to copy the top left corner of `from` as it is stored, padded with zeros.
  LADNN_DEVICE void fetch(Window<const T> from) {
    fetch_corner<Height, kTile>(from, [&](int i, int j) { return &at[i][j]; });
  }

  /// The same for `height` rows of `from`, which `order` lists.
  LADNN_DEVICE void gather(Window<const T> from, const int32_t* order, int height) {
    const int own = lane_index() < height ? order[lane_index()] : 0;
    fetch_rows<Height, kTile>(
        from, height, [&](int i, int j) { return &at[i][j]; },
        [&](int first, int step, int64_t stride) { return shuffle(own, first + step) * stride; });
  }

  /// Reads a pack's worth of rows from `first`, and of columns from `col`, as `block[row][col]`.
  LADNN_DEVICE void read_square(int first, int col, T (&block)[kPackSize<T>][kPackSize<T>]) const {
    LADNN_UNROLL
    for (int k = 0; k < kPackSize<T>; ++k) {
      const Pack<T> pack = *as_pack(&at[first + k][col]);
      LADNN_UNROLL
      for (int i = 0; i < kPackSize<T>; ++i) block[k][i] = pack.items[i];
    }
  }
  /// Pack `p` of the lane's share.
  LADNN_DEVICE Pack<T> share(int p) const {
    return as_pack(at[lane_index() % Height])[lane_index() / Height * (Height / kPackSize<T>)+p];
  }
};

/// The same entries kept by columns, which suits a column-major source.
template <class T, int Height>
class alignas(16) TurnedTile {
 public:
  LADNN_DEVICE void fetch(Window<const T> from) {
    fetch_corner<kTile, Height>(from.transposed(),
                                [&](int j, int i) { return at_ + start(j) + i; });
  }
  LADNN_DEVICE void read_square(int first, int col, T (&block)[kPackSize<T>][kPackSize<T>]) const {
    LADNN_UNROLL
    for (int i = 0; i < kPackSize<T>; ++i) {
      const Pack<T> pack = *as_pack(at_ + col * (Height + 1) + i * Height + first);
      LADNN_UNROLL
      for (int k = 0; k < kPackSize<T>; ++k) block[k][i] = pack.items[k];
    }
  }
  LADNN_DEVICE Pack<T> share(int p) const { return as_pack(at_ + start(lane_index()))[p]; }

 private:
  /// A pack of padding follows each pack's worth of columns, to keep their readers in different
  /// banks.
  static LADNN_DEVICE int start(unsigned col) {
    return static_cast<int>(col * Height + col / kPackSize<T> * kPackSize<T>);
  }

  T at_[kTile * (Height + 1)];
};

/// Two stages of operands, with the summed index first. A kernel picks the form that suits its
/// usual right operand; either takes any strides.
template <class T, bool TurnsRight = false>
struct Operands {
  static constexpr int kDepth = sizeof(T) == 4 ? 16 : 8;
  TurnedTile<T, kDepth> left[2];
  std::conditional_t<TurnsRight, TurnedTile<T, kDepth>, Tile<T, kDepth>> right[2];
};

template <class T>
class TileProduct {
 public:
  /// Has seen the streamed left operand.
  lanes::Screen<Real<T>> left_screen;

  LADNN_DEVICE TileProduct(bool conjugate_left, bool conjugate_right)
      : conjugate_left_(conjugate_left), right_sign_(conjugate_left == conjugate_right ? 1 : -1) {
    lanes::for_each(sums_, [](T& x) { x = lanes::zero<T>(); });
  }

  /// The first tile of left * right. Copies that were started earlier have also arrived afterwards.
  template <bool TurnsRight>
  LADNN_DEVICE TileProduct(Window<const T> left, Window<const T> right,
                           Operands<T, TurnsRight>& staged)
      : TileProduct(left.conjugate, right.conjugate) {
    constexpr int kDepth = Operands<T>::kDepth;
    const int depth = right.rows = left.cols;
    left = left.transposed();
    if (left.row_stride < 0) left = left.upside_down(), right = right.upside_down();
    int stage = 0;
    LADNN_NO_UNROLL
    for (int next = 0; next < depth + kDepth; next += kDepth, stage ^= 1) {
      if (next > 0 || depth == 0) await_copies();
      sync_warp();
      if (next < depth) {
        staged.left[stage].fetch(left.block(next, 0, kDepth, kTile));
        staged.right[stage].fetch(right.block(next, 0, kDepth, kTile));
      }
      if (next == 0) continue;
      LADNN_UNROLL
      for (int p = 0; p < kDepth / kSize; ++p)
        left_screen.add(staged.left[stage ^ 1].share(p).items);
      add<kDepth>(staged.left[stage ^ 1], staged.right[stage ^ 1], kDepth);
    }
    sync_warp();
  }

  /// Adds left^T * right over `depth` rows, rounded up to `Run`.
  template <int Run = 4, class Left, class Right>
  LADNN_DEVICE void add(const Left& left, const Right& right, int depth) {
    constexpr int kUnrolled = lanes::kIsComplex<T> ? 2 : Run;
    LADNN_NO_UNROLL
    for (int first = 0; first < depth; first += kUnrolled) {
      LADNN_UNROLL
      for (int k = 0; k < kUnrolled; k += kSize) add_squares(left, right, first + k);
    }
  }

  /// Replaces each entry of the tile by `f(entry, sum)`.
  template <class F>
  LADNN_DEVICE void merge_into(Tile<T>& tile, F f) const {
    LADNN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      auto* packs = reinterpret_cast<Pack<T>*>(tile.at[row_pack(i / kSize) * kSize + i % kSize]);
      LADNN_UNROLL
      for (int p = 0; p < kCols / kSize; ++p) {
        Pack<T> pack = packs[col_pack(p)];
        LADNN_UNROLL
        for (int j = 0; j < kSize; ++j) {
          pack.items[j] =
              f(pack.items[j], lanes::conj_if(conjugate_left_, sums_[i][p * kSize + j]));
        }
        packs[col_pack(p)] = pack;
      }
    }
    sync_warp();
  }

  /// Returns whether the tile held NaN or Inf before.
  LADNN_DEVICE bool subtract_from(Tile<T>& tile, bool conjugate_tile) const {
    lanes::Screen<Real<T>> screen;
    merge_into(tile, [&](T entry, T sum) {
      screen.add(entry);
      return lanes::conj_if(conjugate_tile, entry) - sum;
    });
    return screen.caught();
  }

 private:
  static constexpr int kRows = 8, kCols = 4, kSize = kPackSize<T>;

  // In this order pairs of lanes read the same pack, which halves the cycles of each read.
  static LADNN_DEVICE int row_pack(int p) {
    return 4 * p + lane_index() % 2 + lane_index() / 16 * 2;
  }
  static LADNN_DEVICE int col_pack(int p) { return 8 * p + lane_index() / 2 % 8; }

  template <class Left, class Right>
  LADNN_DEVICE void add_squares(const Left& left, const Right& right, int first) {
    T down[kRows / kSize][kSize][kSize], across[kCols / kSize][kSize][kSize];
    LADNN_UNROLL
    for (int p = 0; p < kRows / kSize; ++p) {
      if (p < kCols / kSize) right.read_square(first, col_pack(p) * kSize, across[p]);
      left.read_square(first, row_pack(p) * kSize, down[p]);
    }
    if constexpr (lanes::kIsComplex<T>) lanes::for_each(across, [&](T& x) { x.im *= right_sign_; });
    LADNN_UNROLL
    for (int step = 0; step < kSize * kCols; ++step) {
      const int k = step / kCols, j = step % kCols;
      LADNN_UNROLL
      for (int i = 0; i < kRows; ++i) {
        sums_[i][j] = lanes::mul_add(down[i / kSize][k][i % kSize], across[j / kSize][k][j % kSize],
                                     sums_[i][j]);
      }
    }
  }

  // A conjugate on the left moves to the right and to the result.
  bool conjugate_left_;
  Real<T> right_sign_;
  T sums_[kRows][kCols];
};

}  // namespace ladnn::cuda::blocked
