// Products on 32 x 32 tiles. A tile belongs to one warp, which is a block of its own, so there are
// no block barriers. Each thread sums 8 x 4 entries while the next operands are on their way.
// The order of the sums depends on nothing but the sizes.
#pragma once

#include "cuda/blocked/transfer.cuh"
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
    if (from.is_column_major()) return fetch_by_columns(from);
    const int lane = lane_index(), wanted = lane < from.cols ? from.rows : 0;
    const T* entry = from.data + lane * from.col_stride;
    LADNN_UNROLL
    for (int i = 0; i < Height; ++i, entry += from.row_stride) {
      copy_async(&at[i][lane], entry, i < wanted);
    }
  }

  /// The same for `height` rows of `from`, which `order` lists.
  LADNN_DEVICE void gather(Window<const T> from, const int32_t* order, int height) {
    const int lane = lane_index(), wanted = lane < from.cols ? height : 0;
    const int own = lane < height ? order[lane] : 0;
    const T* column = from.data + lane * from.col_stride;
    LADNN_UNROLL_BY_FOUR
    for (int i = 0; i < Height; ++i) {
      copy_async(&at[i][lane], column + shuffle(own, i) * from.row_stride, i < wanted);
    }
  }

  LADNN_DEVICE void add_to(lanes::Screen<Real<T>>& screen) const {
    const auto* packs = reinterpret_cast<const Pack<T>*>(at[lane_index() % Height]);
    LADNN_UNROLL
    for (int p = 0; p < Height / kPackSize<T>; ++p) {
      const Pack<T> pack = packs[lane_index() / Height * (Height / kPackSize<T>)+p];
      screen.add(pack.items);
    }
  }

 private:
  // Lanes take a short run of each of several columns, which keeps them in different banks.
  LADNN_DEVICE void fetch_by_columns(Window<const T> from) {
    constexpr int kRun = Height < 16 ? Height : 16, kAcross = kWarpSize / kRun;
    const int col = lane_index() / kRun;
    LADNN_UNROLL
    for (int first = 0; first < Height; first += kRun) {
      const int row = first + lane_index() % kRun, wanted = row < from.rows ? from.cols - col : 0;
      const T* entry = from.data + (row * from.row_stride + col * from.col_stride);
      LADNN_UNROLL
      for (int j = 0; j < kTile; j += kAcross, entry += kAcross * from.col_stride) {
        copy_async(&at[row][col + j], entry, j < wanted);
      }
    }
  }
};

/// Two stages of operands, with the summed index first.
template <class T>
struct Operands {
  static constexpr int kDepth = sizeof(T) == 4 ? 16 : 8;
  Tile<T, kDepth> left[2], right[2];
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
  LADNN_DEVICE TileProduct(Window<const T> left, Window<const T> right, Operands<T>& staged)
      : TileProduct(left.conjugate, right.conjugate) {
    constexpr int kDepth = Operands<T>::kDepth;
    const int depth = left.cols;
    int stage = 0;
    LADNN_NO_UNROLL
    for (int next = 0; next < depth + kDepth; next += kDepth, stage ^= 1) {
      if (next > 0 || depth == 0) await_copies();
      sync_warp();
      if (next < depth) {
        staged.left[stage].fetch(left.block(0, next, kTile, kDepth).transposed());
        staged.right[stage].fetch(right.block(next, 0, smaller(kDepth, depth - next), kTile));
      }
      if (next == 0) continue;
      staged.left[stage ^ 1].add_to(left_screen);
      add(staged.left[stage ^ 1], staged.right[stage ^ 1], smaller(kDepth, depth - next + kDepth));
    }
    sync_warp();
  }

  /// Adds left^T * right over `depth` rows; up to three rows after them must be zero.
  template <int Height>
  LADNN_DEVICE void add(const Tile<T, Height>& left, const Tile<T, Height>& right, int depth) {
    constexpr int kUnrolled = lanes::kIsComplex<T> ? 2 : 4;
    LADNN_NO_UNROLL
    for (int first = 0; first < depth; first += kUnrolled) {
      LADNN_UNROLL
      for (int k = 0; k < kUnrolled; ++k)
        add_outer_product(left.at[first + k], right.at[first + k]);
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

  LADNN_DEVICE void add_outer_product(const T* left, const T* right) {
    Pack<T> down[kRows / kSize], across[kCols / kSize];
    LADNN_UNROLL
    for (int p = 0; p < kRows / kSize; ++p) {
      down[p] = reinterpret_cast<const Pack<T>*>(left)[row_pack(p)];
      if (p < kCols / kSize) across[p] = reinterpret_cast<const Pack<T>*>(right)[col_pack(p)];
    }
    LADNN_UNROLL
    for (int j = 0; j < kCols; ++j) {
      T factor = across[j / kSize].items[j % kSize];
      if constexpr (lanes::kIsComplex<T>) factor.im *= right_sign_;
      LADNN_UNROLL
      for (int i = 0; i < kRows; ++i) {
        sums_[i][j] = lanes::mul_add(down[i / kSize].items[i % kSize], factor, sums_[i][j]);
      }
    }
  }

  // A conjugate on the left moves to the right and to the result.
  bool conjugate_left_;
  Real<T> right_sign_;
  T sums_[kRows][kCols];
};

}  // namespace ladnn::cuda::blocked
