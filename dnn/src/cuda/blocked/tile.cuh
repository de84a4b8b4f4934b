// Products on 32 x 32 tiles. A tile belongs to one warp, which is a block of its own, so there are
// no block barriers. Each thread sums 32 entries, on the tensor cores in double precision, while
// the next operands are on their way. The order of the sums depends on nothing but the sizes.
#pragma once

#include "cuda/blocked/tensor_cores.cuh"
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

  /// Lines are what lies together in shared memory.
  static constexpr int kLines = Height, kLength = kTile;
  static LADNN_DEVICE Window<const T> by_lines(Window<const T> from) { return from; }
  LADNN_DEVICE T* line(int i) { return at[i]; }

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
  static constexpr int kLines = kTile, kLength = Height;
  static LADNN_DEVICE Window<const T> by_lines(Window<const T> from) { return from.transposed(); }
  LADNN_DEVICE T* line(int j) { return at_ + start(j); }

  LADNN_DEVICE void fetch(Window<const T> from) {
    fetch_corner<kTile, Height>(from.transposed(),
                                [&](int j, int i) { return at_ + start(j) + i; });
  }
  LADNN_DEVICE void read_square(int first, int col, T (&block)[kPackSize<T>][kPackSize<T>]) const {
    LADNN_UNROLL
    for (int i = 0; i < kPackSize<T>; ++i) {
      const Pack<T> pack =
          *as_pack(at_ + (kIsPadded ? col * (Height + 1) + i * Height : start(col + i)) + first);
      LADNN_UNROLL
      for (int k = 0; k < kPackSize<T>; ++k) block[k][i] = pack.items[k];
    }
  }
  LADNN_DEVICE Pack<T> share(int p) const {
    return kIsPadded ? as_pack(at_ + start(lane_index()))[p]
                     : as_pack(at_)[p * kWarpSize + lane_index()];
  }

 private:
  /// To keep readers in different banks, a pack of padding follows each pack's worth of columns.
  /// The tensor cores' readers of real entries need every other pair of columns swapped instead.
  static constexpr bool kIsPadded = !std::is_same_v<T, double>;
  static LADNN_DEVICE int start(unsigned col) {
    return static_cast<int>(kIsPadded ? col * Height + col / kPackSize<T> * kPackSize<T>
                                      : (col ^ col / 2 % 2) * Height);
  }

  T at_[kTile * (Height + (kIsPadded ? 1 : 0))];
};

/// Two stages of operands, with the summed index first. A kernel picks the form that suits its
/// usual right operand; either takes any strides.
template <class T, bool TurnsRight = false>
struct Operands {
  static constexpr int kDepth = sizeof(T) == 4 ? 16 : 8;
  using Left = TurnedTile<T, kDepth>;
  using Right = std::conditional_t<TurnsRight, Left, Tile<T, kDepth>>;
  Left left[2];
  Right right[2];
};

/// Brings one operand, a stage at a time. Working out the addresses for any layout would take a
/// third as many instructions as the sums, so whole stages of aligned packs take a `Shortcut`.
/// Setting that up does not pay in a short launch.
template <class T, class Stage, bool Shortcut>
class Feed {
 public:
  /// `from` has the summed index first.
  LADNN_DEVICE explicit Feed(Window<const T> from) : from_(from) {
    const Window<const T> lines = Stage::by_lines(from);
    line_stride_ = static_cast<int>(lines.row_stride);
    own_ = lines.data + (int64_t{own_line()} * line_stride_ + own_place());
    const bool suits = from.cols >= kTile && is_aligned(lines) && line_stride_ == lines.row_stride;
    last_whole_ = suits ? from.rows - kDepth : -1;
  }

  LADNN_DEVICE void fetch(int first, Stage& stage) const {
    if (!Shortcut || first > last_whole_) return stage.fetch(from_.block(first, 0, kDepth, kTile));
    const T* const entry = own_ + int64_t{first} * (Stage::kLines == kDepth ? line_stride_ : 1);
    T* const place = stage.line(own_line()) + own_place();
    LADNN_UNROLL
    for (int line = 0; line < Stage::kLines; line += kAtOnce) {
      copy_async(as_pack(place + (stage.line(line) - stage.line(0))),
                 as_pack(entry + int64_t{line} * line_stride_));
    }
  }

 private:
  static constexpr int kDepth = Operands<T>::kDepth;
  static constexpr int kAcross = Stage::kLength / kPackSize<T>, kAtOnce = kWarpSize / kAcross;
  static LADNN_DEVICE int own_line() { return static_cast<int>(threadIdx.x % kWarpSize / kAcross); }
  static LADNN_DEVICE int own_place() {
    return static_cast<int>(threadIdx.x % kAcross * kPackSize<T>);
  }

  Window<const T> from_;
  const T* own_;
  int line_stride_, last_whole_;
};

/// Both operands of left * right.
template <class T, bool TurnsRight, bool Shortcut = true>
class Feeds {
 public:
  using Staged = Operands<T, TurnsRight>;
  const int depth;
  /// The terms are taken from the last to the first, since that way they lie in packs.
  const bool reversed;

  LADNN_DEVICE Feeds(Window<const T> left, Window<const T> right)
      : depth(left.cols),
        reversed(left.col_stride < 0),
        left_(oriented(left.transposed())),
        right_(oriented(right)) {}

  LADNN_DEVICE void fetch(int first, Staged& staged, int stage) const {
    left_.fetch(first, staged.left[stage]);
    right_.fetch(first, staged.right[stage]);
  }

 private:
  LADNN_DEVICE Window<const T> oriented(Window<const T> operand) const {
    operand.rows = depth;
    return reversed ? operand.upside_down() : operand;
  }

  Feed<T, typename Staged::Left, Shortcut> left_;
  Feed<T, typename Staged::Right, Shortcut> right_;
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
  template <bool TurnsRight, bool Shortcut = true>
  LADNN_DEVICE TileProduct(Window<const T> left, Window<const T> right,
                           Operands<T, TurnsRight>& staged,
                           std::bool_constant<Shortcut> /*feed*/ = {})
      : TileProduct(left.conjugate, right.conjugate) {
    const Feeds<T, TurnsRight, Shortcut> feeds(left, right);
    stream(staged, 0, feeds.depth, kDepth,
           [&](int first, int stage) { feeds.fetch(first, staged, stage); });
  }

  /// Adds the stages that `fetch(term, stage)` starts to bring, for every `step`-th term from
  /// `first` up to `end`.
  template <bool TurnsRight, class Fetch>
  LADNN_DEVICE void stream(Operands<T, TurnsRight>& staged, int first, int end, int step,
                           Fetch fetch) {
    int stage = 0;
    LADNN_NO_UNROLL
    for (int next = first; next < end + step; next += step, stage ^= 1) {
      if (next > first || end == first) await_copies();
      sync_warp();
      if (next < end) fetch(next, stage);
      if (next == first) continue;
      LADNN_UNROLL
      for (int p = 0; p < kDepth / kSize; ++p)
        left_screen.add(staged.left[stage ^ 1].share(p).items);
      add<kDepth>(staged.left[stage ^ 1], staged.right[stage ^ 1], kDepth);
    }
    sync_warp();
  }

  /// Adds left^T * right over `depth` rows, rounded up to `Run`, a multiple of 8.
  template <int Run, class Left, class Right>
  LADNN_DEVICE void add(const Left& left, const Right& right, int depth) {
    constexpr int kUnrolled = lanes::kIsComplex<T> && !kOnTensorCores ? 2 : Run;
    LADNN_NO_UNROLL
    for (int first = 0; first < depth; first += kUnrolled) {
      LADNN_UNROLL
      for (int k = 0; k < kUnrolled; k += kOnTensorCores ? 8 : kSize) {
        if constexpr (kOnTensorCores) {
          add_fragments(left, right, first + k);
        } else {
          add_squares(left, right, first + k);
        }
      }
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
  static constexpr bool kOnTensorCores = sizeof(Real<T>) == 8;
  static constexpr int kRows = kOnTensorCores ? 4 : 8, kCols = kTile / kRows;
  static constexpr int kSize = kPackSize<T>, kDepth = Operands<T>::kDepth;

  // The tensor cores dictate their order. In the other, pairs of lanes read the same pack, which
  // halves the cycles of each read.
  static LADNN_DEVICE int row_pack(int p) {
    if (kOnTensorCores) return 8 * p + lane_index() / 4;
    return 4 * p + lane_index() % 2 + lane_index() / 16 * 2;
  }
  static LADNN_DEVICE int col_pack(int p) {
    if (kOnTensorCores) return p / 2 * 8 + lane_index() % 4 * 2 + p % 2;
    return 8 * p + lane_index() / 2 % 8;
  }

  /// The lane's share of eight rows of an operand.
  struct Fragments {
    double re[2][4], im[2][4];

    template <class Operand>
    LADNN_DEVICE Fragments(const Operand& operand, int first, double sign) {
      LADNN_UNROLL
      for (int step = 0; step < 8 / (kSize * kSize); ++step) {
        const int half = step / 4, p = step % 4;
        T square[kSize][kSize];
        operand.read_square(first + lane_index() % 4 * 2 + half, row_pack(p) * kSize, square);
        LADNN_UNROLL
        for (int e = 0; e < kSize * kSize; ++e) {
          const int k = e / kSize, i = e % kSize;
          re[half + k][p * kSize + i] = lanes::real(square[k][i]);
          im[half + k][p * kSize + i] = lanes::imag(square[k][i]) * sign;
        }
      }
    }
  };

  template <class Left, class Right>
  LADNN_DEVICE void add_fragments(const Left& left, const Right& right, int first) {
    Fragments down(left, first, 1);
    const Fragments across(right, first, right_sign_);
    const auto sum = [&](int i, int j, int x) -> T& {
      return sums_[i][(j / kSize * 2 + x) * kSize + j % kSize];
    };
    if constexpr (lanes::kIsComplex<T>) {
      const auto re = [&](int i, int j, int x) -> double& { return sum(i, j, x).re; };
      const auto im = [&](int i, int j, int x) -> double& { return sum(i, j, x).im; };
      multiply_fragments(down.re, across.re, re);
      multiply_fragments(down.im, across.re, im);
      lanes::for_each(down.im, [](double& x) { x = -x; });
      multiply_fragments(down.im, across.im, re);
      multiply_fragments(down.re, across.im, im);
    } else {
      multiply_fragments(down.re, across.re, sum);
    }
  }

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
