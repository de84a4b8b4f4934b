// Where elements lie side by side, a vector's worth of each matrix makes a square, which is
// transposed in registers. Other layouts, and a lone matrix, move one number at a time.
#include "cpu/simd/packing.h"

#include "cpu/simd/transpose.h"

namespace ladnn::cpu::LADNN_ISA {
namespace {

using lanes::Grid;

// `Element` is const for a load.
template <class Element, class T>
class Transfer {
  using V = lanes::Real<T>;
  using R = lanes::Scalar<V>;
  static constexpr bool kLoads = std::is_const_v<Element>;
  static constexpr bool kConverts = std::is_integral_v<Element>;
  using Stored = std::conditional_t<kConverts, int32_t, R>;
  using Number = std::conditional_t<kLoads, const Stored, Stored>;
  static constexpr int kWidth = V::kWidth, kParts = lanes::kIsComplex<T> ? 2 : 1;

 public:
  Transfer(const Matrices<Element>& view, Members members, const Window& window, Grid<T> grid)
      : grid_(grid.leading(static_cast<int>(view.rows), static_cast<int>(window.count))),
        row_stride_(view.row_stride * kParts),
        col_stride_(view.col_stride * kParts),
        used_(window.share ? kWidth : members.count),
        conjugate_(kParts == 2 && view.conjugate) {
    find_starts(view, members, window);
    if (grid_.rows > 1 && (grid_.cols == 1 || (col_stride_ != kParts && row_stride_ == kParts))) {
      grid_ = grid_.transposed();
      std::swap(row_stride_, col_stride_);
    }
  }

  void run() const {
    if (grid_.rows == 0 || grid_.cols == 0) return;
    const bool gapless = grid_.rows == 1 || row_stride_ == grid_.cols * kParts;
    const int run = (gapless ? grid_.rows : 1) * grid_.cols * kParts;
    if (used_ == 1) return move_lone_matrix();
    if (col_stride_ != kParts || run * used_ < 2 * kWidth) return move_numbers();
    Cursor cursor{grid_.data, grid_.col_step, grid_.row_step - (grid_.cols - 1) * grid_.col_step,
                  grid_.cols, grid_.cols};
    if (cursor.wrap == cursor.step) cursor.left = grid_.rows * grid_.cols;
    const bool looks_ahead = gapless && used_ == kWidth && starts_[1] - starts_[0] == run &&
                             run * sizeof(V) <= kMostBytesAhead;
    for (int line = 0; line < (gapless ? 1 : grid_.rows); ++line) {
      const int64_t start = line * row_stride_;
      int done = 0;
      for (; done + kWidth <= run; done += kWidth) {
        if (looks_ahead) fetch_for_next_turn(run, done, kWidth);
        move_square<true>(start + done, kWidth, cursor);
      }
      if (done == run) continue;
      if (looks_ahead) fetch_for_next_turn(run, done, run - done);
      move_square<false>(start + done, run - done, cursor);
    }
  }

 private:
  static constexpr size_t kCacheLine = 64, kMostBytesAhead = 12 << 10;

  // The processor's own prefetcher loses track of many matrices that share a page. This asks for
  // those of the next turn, in the order of their memory.
  void fetch_for_next_turn(int run, int first, int count) const {
    const auto start = reinterpret_cast<const char*>(starts_[0] + ptrdiff_t{run + first} * kWidth);
    for (size_t i = 0; i < sizeof(Stored) * kWidth * count; i += kCacheLine) {
      __builtin_prefetch(start + i);
    }
  }

  // Walks the grid row by row.
  struct Cursor {
    T* at;
    ptrdiff_t step, wrap;
    int left, cols;

    /// So many entries, which must lie in one row.
    T* take(int count) {
      T* first = at;
      const bool wraps = (left -= count) == 0;
      at += (count - 1) * step + (wraps ? wrap : step);
      left = wraps ? cols : left;
      return first;
    }
  };

  void find_starts(const Matrices<Element>& view, Members members, const Window& window) {
    if (view.batch.ndim == 1 && members.count == kWidth) {
      Element* start = view.at(members.first) + window.first * view.col_stride;
      LADNN_UNROLL
      for (int lane = 0; lane < kWidth; ++lane) {
        starts_[lane] = reinterpret_cast<Number*>(start + lane * view.batch.stride[0]);
      }
      return;
    }
    Element* matrix = nullptr;
    for (int lane = 0; lane < (used_ == 1 ? 1 : kWidth); ++lane) {
      if (lane < members.count) matrix = view.at(members.first + lane);
      starts_[lane] =
          reinterpret_cast<Number*>(matrix + window.start_of(lane, view.cols) * view.col_stride);
    }
  }

  static V& part_of(T& value, int part) { return reinterpret_cast<V*>(&value)[part]; }
  template <class X>
  X signed_part(X x, int part) const {
    return part == 1 && conjugate_ ? -x : x;
  }

  // Moves the first `count` vectors of a square to or from the grid's `next()` entries.
  template <class Next>
  void exchange(V (&square)[kWidth], int count, Next next) const {
    LADNN_UNROLL
    for (int i = 0; i < kWidth; i += kParts) {
      T* value = i < count ? next() : grid_.data;
      LADNN_UNROLL
      for (int part = 0; part < kParts; ++part) {
        if constexpr (!kLoads) {
          square[i + part] = signed_part(part_of(*value, part), part);
        } else if (i < count) {
          part_of(*value, part) = signed_part(square[i + part], part);
        }
      }
    }
  }

  // Idle lanes store the bits of the lane that they repeat, to the same place.
  template <bool Whole>
  void move_square(int64_t offset, int count, Cursor& cursor) const {
    V square[kWidth];
    if constexpr (kLoads) {
      LADNN_UNROLL
      for (int lane = 0; lane < kWidth; ++lane) {
        const Number* from = starts_[lane] + offset;
        square[lane] = Whole ? load_all<R>(from) : load_first<R>(from, count);
      }
      transpose(square);
    }
    if (Whole && cursor.left >= kWidth / kParts) {
      T* first = cursor.take(kWidth / kParts);
      exchange(square, kWidth,
               [&, step = cursor.step] { return std::exchange(first, first + step); });
    } else {
      exchange(square, count, [&] { return cursor.take(1); });
    }
    if constexpr (!kLoads) {
      transpose(square);
      LADNN_UNROLL
      for (int lane = 0; lane < kWidth; ++lane) {
        Number* to = starts_[lane] + offset;
        Whole ? store_all(to, square[lane]) : store_first(to, count, square[lane]);
      }
    }
  }

  template <class Move>
  void for_each_number(Move move) const {
    const Grid<T> grid = grid_;
    const int64_t row_stride = row_stride_, col_stride = col_stride_;
    for (int i = 0; i < grid.rows; ++i) {
      for (int j = 0; j < grid.cols; ++j) {
        LADNN_UNROLL
        for (int part = 0; part < kParts; ++part) {
          move(part_of(grid(i, j), part), i * row_stride + j * col_stride + part, part);
        }
      }
    }
  }

  void move_lone_matrix() const {
    for_each_number([this, matrix = starts_[0]](V& value, int64_t offset, int part) {
      if constexpr (kLoads) {
        value = V(signed_part(static_cast<R>(matrix[offset]), part));
      } else {
        matrix[offset] = static_cast<Stored>(signed_part(R(value.raw[0]), part));
      }
    });
  }

  void move_numbers() const {
    for_each_number([&](V& value, int64_t offset, int part) {
      R* numbers = reinterpret_cast<R*>(&value);
      LADNN_UNROLL
      for (int lane = 0; lane < kWidth; ++lane) {
        if constexpr (kLoads) {
          numbers[lane] = signed_part(static_cast<R>(starts_[lane][offset]), part);
        } else {
          starts_[lane][offset] = static_cast<Stored>(signed_part(numbers[lane], part));
        }
      }
    });
  }

  Grid<T> grid_;
  int64_t row_stride_, col_stride_;
  int used_;
  bool conjugate_;
  Number* starts_[kWidth];
};

}  // namespace

template <class S, class T>
[[gnu::flatten]] void Packing<S, T>::load(const Matrices<const S>& from, Members members,
                                          const Window& window, const Grid<T>& to) {
  Transfer<const S, T>(from, members, window, to).run();
}

template <class S, class T>
[[gnu::flatten]] void Packing<S, T>::store(const Matrices<S>& to, Members members,
                                           const Window& window, const Grid<T>& from) {
  Transfer<S, T>(to, members, window, from).run();
}

template struct Packing<float, Vector<float>>;
template struct Packing<double, Vector<double>>;
template struct Packing<std::complex<float>, lanes::Complex<Vector<float>>>;
template struct Packing<std::complex<double>, lanes::Complex<Vector<double>>>;
template struct Packing<int32_t, Vector<float>>;
template struct Packing<int32_t, Vector<double>>;

}  // namespace ladnn::cpu::LADNN_ISA
