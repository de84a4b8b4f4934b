// The `Lane` of `lanes/README.md`: as many consecutive matrices as a vector has slots.
#pragma once

#include "cpu/simd/packing.h"
#include "cpu/simd/transpose.h"

namespace ladnn::cpu::LADNN_ISA {

template <class Array>
inline constexpr int kElements = 1;
template <class T, size_t Count>
inline constexpr int kElements<T[Count]> = static_cast<int>(Count) * kElements<T>;

template <class R>
class Lane {
  using V = Vector<R>;
  template <class T>
  using Grid = lanes::Grid<T>;

 public:
  static constexpr int kWidth = V::kWidth;
  template <class S>
  using Value = typename ValueOf<S>::type;

  /// `follows` says that the lanes last held the matrices just before these.
  explicit Lane(Members members, bool follows = false) : members_(members), follows_(follows) {}

  template <class S, class T>
  void load(const Matrices<const S>& view, Grid<T> grid) const {
    Packing<S, T>::load(view, members_, {0, view.cols}, grid);
  }
  template <class S, class T>
  void store(const Matrices<S>& view, Grid<T> grid) const {
    Packing<S, T>::store(view, members_, {0, view.cols}, grid);
  }

  /// Arrays are fastest at exactly the view's size.
  template <class S, class Array>
  void load(const Matrices<const S>& view, Array& values) const {
    Flat<Array> flat;
    if (is_dense<Array>(view)) {
      if constexpr (kMovesInline<Array>) load_dense(view, flat);
    } else {
      Flat<Array> spilled;  // so that only this branch takes an address
      if (view.rows * view.cols < flat.kCount)
        lanes::for_each(spilled.at, []<class T>(T& x) { x = T(V(0)); });
      load(Matrices(view), spilled.grid(view));
      flat.copy(spilled);
    }
    flat.for_each(view, values, [](auto& own, auto& element) { element = own; });
  }
  template <class S, class Array>
  void store(const Matrices<S>& view, const Array& values) const {
    Flat<Array> flat;
    flat.for_each(view, values, [](auto& own, auto& element) { own = element; });
    if (is_dense<Array>(view)) {
      if constexpr (kMovesInline<Array>) store_dense(view, flat);
    } else {
      Flat<Array> spilled;
      spilled.copy(flat);
      store(Matrices(view), spilled.grid(view));
    }
  }

  /// Squares too large for the registers go the way of grids.
  template <class S, int N>
  requires(N > 4) void load(const Matrices<const S>& view, V (&values)[N][N]) const {
    load(view, Grid<V>{values[0], N, N, N});
  }
  template <class S, int N>
  requires(N > 4) void store(const Matrices<S>& view, const V (&values)[N][N]) const {
    store(view, Grid<V>{const_cast<V*>(values[0]), N, N, N});
  }

  void store_info(int32_t* info, lanes::Status<V> status) const {
    if (!info) return;
    info += members_.first;
    is_full() ? store_all(info, status.code) : store_first(info, members_.count, status.code);
  }

  /// Fills the failed lanes' matrices of an output with NaN.
  template <class S>
  void poison_if(Mask<R> failed, const Matrices<S>& view) const {
    if (!any(failed)) return;
    const V flags = select(failed, V(1), V(0));
    const int64_t numbers = view.rows * view.cols * (lanes::kIsComplex<Value<S>> ? 2 : 1);
    for (int lane = 0; lane < members_.count; ++lane) {
      R* matrix = reinterpret_cast<R*>(view.at(members_.first + lane));
      for (int64_t i = 0; flags.raw[lane] != 0 && i < numbers; ++i) matrix[i] = lanes::kNaN<R>;
    }
  }

  /// Whether each lane has the matrix of `view` that it had last time.
  template <class S>
  bool repeats(const Matrices<const S>& view) const {
    if (!follows_) return false;
    for (int64_t i = members_.first; i < members_.first + kWidth; ++i) {
      if (view.at(i) != view.at(i - kWidth)) return false;
    }
    return true;
  }

  // The lanes of a lone matrix share out its right-hand sides, or its vectors.
  int64_t own_columns(int64_t all) const { return share_of(all) ? share_of(all) : all; }
  V first_own_column(int64_t all) const {
    V first(0);
    const Window window{0, 0, share_of(all)};
    for (int lane = 0; window.share && lane < kWidth; ++lane) {
      first.raw[lane] = static_cast<R>(window.start_of(lane, all));
    }
    return first;
  }
  template <class S, class T>
  void load_columns(const Matrices<const S>& view, int64_t first, Grid<T> grid) const {
    Packing<S, T>::load(view, members_, {first, grid.cols, share_of(view.cols)}, grid);
  }
  template <class S, class T>
  void store_columns(const Matrices<S>& view, int64_t first, Grid<T> grid) const {
    Packing<S, T>::store(view, members_, {first, grid.cols, share_of(view.cols)}, grid);
  }
  /// Calls `put(row, col, value)` on whole rows of `cols` entries, of which `held` has each lane's
  /// own columns. A lane gets all of the rows, or its own if `shared`.
  template <class Put>
  void regroup(Grid<V> held, int cols, bool shared, Put put) const {
    const Window across{0, 0, share_of(cols)}, down{0, 0, shared ? share_of(held.rows) : 0};
    for (int i = 0; i < (down.share ? down.share : held.rows); ++i) {
      for (int j = 0; !across.share && j < cols; ++j) put(i, j, held(i, j));
      for (int j = 0; j < across.share; ++j) {
        V square[kWidth];
        for (int k = 0; k < kWidth; ++k) square[k] = held(down.start_of(k, held.rows) + i, j);
        transpose(square);
        for (int k = 0; k < kWidth; ++k) put(i, across.start_of(k, cols) + j, square[k]);
      }
    }
  }
  lanes::Status<V> gather_columns(lanes::Status<V> status) const {
    if (members_.count > 1 || !any(status.failed())) return status;
    R code = 0;
    for (int lane = 0; lane < kWidth; ++lane) {
      if (code == 0 || status.code.raw[lane] == kInfoNonFinite) code = status.code.raw[lane];
    }
    return {V(code)};
  }

 private:
  // A matrix, a vector or a scalar, with its elements in the order of the view's memory.
  template <class Array>
  struct Flat {
    using T = std::remove_all_extents_t<Array>;
    static constexpr int kCount = kElements<Array>;
    static constexpr int kRows = std::rank_v<Array> == 2 ? std::extent_v<Array> : 1;
    static constexpr int kCols = kCount / kRows;
    T at[kCount];

    template <class S>
    static bool by_columns(const Matrices<S>& view) {
      return kRows > 1 && kCols > 1 && view.col_stride != 1;
    }
    template <class S>
    Grid<T> grid(const Matrices<S>& view) {
      return {at, kRows, kCols, by_columns(view) ? 1 : kCols, by_columns(view) ? kRows : 1};
    }
    void copy(const Flat& other) {
      for_each_index([&](int i, int j) { at[i * kCols + j] = other.at[i * kCols + j]; });
    }
    template <class S, class Values, class F>
    void for_each(const Matrices<S>& view, Values& values, F f) {
      if (by_columns(view)) {
        for_each_index([&](int i, int j) { f(at[j * kRows + i], element(values, i, j)); });
      } else {
        for_each_index([&](int i, int j) { f(at[i * kCols + j], element(values, i, j)); });
      }
    }

    template <class F>
    static void for_each_index(F f) {
      LADNN_UNROLL
      for (int i = 0; i < kRows; ++i) {
        LADNN_UNROLL
        for (int j = 0; j < kCols; ++j) f(i, j);
      }
    }
    template <class Values>
    static auto& element(Values& values, [[maybe_unused]] int i, [[maybe_unused]] int j) {
      if constexpr (std::rank_v<Array> == 2) {
        return values[i][j];
      } else if constexpr (std::rank_v<Array> == 1) {
        return values[j];
      } else {
        return values;
      }
    }
  };

  template <class Array>
  static constexpr bool kMovesInline = !lanes::kIsComplex<typename Flat<Array>::T> &&
                                       144 % Flat<Array>::kCount == 0 && Flat<Array>::kCount <= 16;

  template <class Array, class S>
  bool is_dense(const Matrices<S>& view) const {
    return kMovesInline<Array> &&
           __builtin_expect(
               is_full() && view.rows * view.cols == kElements<Array> && view.is_packed(), 1);
  }
  template <class S, class Array>
  void load_dense(const Matrices<const S>& view, Flat<Array>& flat) const {
    const S* from = view.data + members_.first * flat.kCount;
    constexpr int kRun = kSpan<R, S>;
    LADNN_UNROLL
    for (int i = 0; i < flat.kCount; ++i)
      flat.at[i] = load_spans<R>(from + i * ptrdiff_t{kRun}, flat.kCount * kRun);
    deinterleave<false, kRun>(flat.at);
  }
  template <class S, class Array>
  void store_dense(const Matrices<S>& view, Flat<Array>& flat) const {
    S* to = view.data + members_.first * flat.kCount;
    constexpr int kRun = kSpan<R, S>;
    deinterleave<true, kRun>(flat.at);
    LADNN_UNROLL
    for (int i = 0; i < flat.kCount; ++i)
      store_spans(to + i * ptrdiff_t{kRun}, flat.kCount * kRun, flat.at[i]);
  }

  bool is_full() const { return members_.count == kWidth; }
  int64_t share_of(int64_t columns) const {
    return members_.count == 1 && columns > 1 ? (columns + kWidth - 1) / kWidth : 0;
  }

  Members members_;
  bool follows_;
};

}  // namespace ladnn::cpu::LADNN_ISA
