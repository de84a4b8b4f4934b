// Solves and inverses of one matrix at a time.
#pragma once

#include "cpu/simd/lone/elimination.h"

namespace ladnn::cpu::LADNN_ISA {

/// As `lanes::ColumnChunks`.
template <class S>
class Chunks {
  static constexpr int64_t kMostColumns = 6 * Packed<S>::kWidth;

 public:
  /// If `transposed`, each of the few columns is a row of the sheet.
  Chunks(WorkspaceBundle& bundle, const Columns<S>& columns, bool transposed = false)
      : columns_(columns),
        transposed_(transposed),
        x_(Sheet<S>::take(
            bundle, transposed ? columns.out.cols : columns.out.rows,
            transposed ? columns.out.rows : std::min(columns.out.cols, int64_t{kMostColumns}))) {}

  int most_vectors() const { return x_.vectors.cols; }

  /// `info` is that of the other inputs.
  template <class Transform>
  int32_t run(int64_t index, int32_t info, Transform transform) const {
    const int64_t all = transposed_ ? x_.cols : columns_.out.cols;
    for (int64_t first = 0; first < all; first += x_.cols) {
      const Sheet<S> x = x_.first_columns(all - first < x_.cols ? all - first : x_.cols);
      if (columns_.identity) {
        set_identity(x, static_cast<int>(first));
      } else if (!(transposed_ ? x.load(columns_.in.transposed(), index)
                               : x.load(columns_.in, index, {}, first))) {
        info = kInfoNonFinite;
      }
      if (info) continue;
      transform(x);
      if (!x.is_finite()) info = kInfoOverflow;
      transposed_ ? x.store(columns_.out.transposed(), index)
                  : x.store(columns_.out, index, {}, first);
    }
    return info ? withdraw(info, index, columns_.out) : info;
  }

 private:
  const Columns<S>& columns_;
  bool transposed_;
  Sheet<S> x_;
};

/// The steps of a solve on a sheet of `Chunks`.
template <class S>
struct Sides {
  Sheet<S> x;
  bool transposed;

  /// Whether the columns would leave most of each vector idle.
  static bool are_few(const Columns<S>& columns) {
    return columns.out.cols <= (Packed<S>::kWidth + 3) / 4;
  }

  void swap_rows(int first, int second) const {
    if (!transposed) return x.swap_rows(first, second);
    const Grid<S> sides = x.numbers();
    for (int j = 0; j < sides.rows; ++j) std::swap(sides(j, first), sides(j, second));
  }

  template <bool Upper>
  void solve(Grid<S> a, Triangle triangle, bool conjugate = false) const {
    if (triangle == Triangle::Absent) return;
    if (!transposed) {
      return substitute(Upper ? a.reversed() : a, triangle,
                        Upper ? x.vectors.upside_down() : x.vectors, conjugate);
    }
    for (int j = 0; j < x.rows(); ++j)
      LoneSide<S, Upper>::substitute(a, triangle, &x.vectors(j, 0), conjugate);
  }
};

template <class S>
class Lone<SolveTask<S>> {
 public:
  Lone(const SolveTask<S>& task, WorkspaceBundle& bundle)
      : task_(task),
        factors_(bundle, task.src.rows, task.src.rows),
        chunks_(bundle, task.columns, Sides<S>::are_few(task.columns)) {}

  int32_t run(int64_t index) {
    if (const S* src = task_.src.at(index); std::exchange(factored_, src) != src) {
      info_ = factor(index);
    }
    const Grid<S> a = factors_.lu.numbers();
    return chunks_.run(index, info_, [&](const Sheet<S>& x) {
      const Sides<S> sides{x, Sides<S>::are_few(task_.columns)};
      for (int k = 0; k < a.rows; ++k) sides.swap_rows(k, factors_.pivots[k]);
      sides.template solve<false>(a, Triangle::Unit);
      sides.template solve<true>(a, Triangle::Stored);
    });
  }

 private:
  int32_t factor(int64_t index) const {
    if (!factors_.lu.load(task_.src, index)) return kInfoNonFinite;
    factors_.factor();
    if (const int32_t info = first_zero(factors_.lu.numbers().diagonal())) return info;
    return factors_.lu.is_finite() ? kInfoSuccess : kInfoOverflow;
  }

  const SolveTask<S>& task_;
  Factors<S> factors_;
  Chunks<S> chunks_;
  const S* factored_ = nullptr;
  int32_t info_ = 0;
};

/// The factors are read where they lie. NaN or Inf among them always reaches the result, so they
/// are screened only after a failure.
template <class S>
class Lone<SubstitutionTask<S>> {
 public:
  Lone(const SubstitutionTask<S>& task, WorkspaceBundle& bundle)
      : task_(task), chunks_(bundle, task.columns, Sides<S>::are_few(task.columns)) {}

  int32_t run(int64_t index) const {
    const Grid<S> a = grid_of(task_.src, index);
    const bool conjugate = task_.src.conjugate, mirrored = task_.mirrored;
    const Line<const int32_t> pivots{task_.pivots.at(index), static_cast<int>(task_.pivots.cols),
                                     task_.pivots.col_stride};
    const int32_t info = chunks_.run(index, check(a, pivots), [&](const Sheet<S>& x) {
      const Sides<S> sides{x, Sides<S>::are_few(task_.columns)};
      for (int k = 0; !task_.swaps_last && k < pivots.size; ++k) sides.swap_rows(k, pivots[k] - 1);
      sides.template solve<false>(a, task_.lower, conjugate);
      sides.template solve<true>(mirrored ? a.transposed() : a, task_.upper, conjugate != mirrored);
      for (int k = pivots.size - 1; task_.swaps_last && k >= 0; --k)
        sides.swap_rows(k, pivots[k] - 1);
    });
    const bool unproven = info || task_.columns.out.cols == 0;
    return unproven && !is_finite(a, task_.part()) ? kInfoNonFinite : info;
  }

 private:
  int32_t check(Grid<S> a, Line<const int32_t> pivots) const {
    for (int k = 0; k < pivots.size; ++k) {
      if (pivots[k] < 1 || pivots[k] > pivots.size) return kInfoBadPivot;
    }
    return task_.has_diagonal() ? first_zero(a.diagonal()) : kInfoSuccess;
  }

  const SubstitutionTask<S>& task_;
  Chunks<S> chunks_;
};

}  // namespace ladnn::cpu::LADNN_ISA
