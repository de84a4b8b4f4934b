// Forward and back substitution, after an elimination or from given factors. A matrix that the
// lane also held last time is neither loaded nor factored again.
#pragma once

#include "lanes/looped/columns.h"
#include "lanes/looped/lu.h"

namespace ladnn::lanes {

/// Solves with a lower triangle, a row at a time. An upper one is a lower one reversed.
template <class T>
LADNN_STEP void substitute_forward(const Grid<T>& factor, Triangle triangle, const Grid<T>& sides) {
  if (triangle == Triangle::Absent) return;
  const Grid<T> a = factor, x{sides.data, sides.rows, sides.cols, sides.row_step};
  for (int i = 0; i < a.rows; ++i) {
    subtract_product(x.row(i), x.leading(i, x.cols).transposed(), a.row(i));
    if (triangle == Triangle::Unit) continue;
    const Divisor<T> diagonal(a(i, i));
    for_each(x.row(i), [&](T& each) { each = diagonal.divide(each); });
  }
}

template <class Lane, class S>
class Looped<Lane, SolveTask<S>> {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;

 public:
  Looped(const SolveTask<S>& task, WorkspaceBundle& bundle)
      : task_(task),
        factors_(bundle, task.src.rows, task.src.rows),
        chunks_(bundle, task.columns) {}

  Status<V> run(Lane& lane) {
    if (!lane.repeats(task_.src)) {
      status_ = factors_.load(lane, task_.src);
      factors_.factor();
      report_zeros(status_, factors_.lu.diagonal());
      status_.report(has_non_finite(taint(factors_.lu)), kInfoOverflow);
    }
    const Line<V> pivots = factors_.pivots;
    // The identity is made with its rows swapped already.
    const auto origin_of_row = [&](int i) {
      V origin = pivots[i], label = constant<V>(i);
      for (int k = i - 1; k >= 0; --k, label = label - V(1)) {
        origin = select(origin == pivots[k], label, origin);
      }
      return origin - V(1);
    };
    return chunks_.run(lane, task_.columns, status_, origin_of_row, [&](Grid<T> x) {
      for (int k = 0; !task_.columns.identity && k + 1 < x.rows; ++k) {
        swap_rows(x, k, pivots[k], k + 1);
      }
      substitute_forward(factors_.lu, Triangle::Unit, x);
      substitute_forward(factors_.lu.reversed(), Triangle::Stored, x.upside_down());
    });
  }

 private:
  Status<V> status_;
  const SolveTask<S>& task_;
  Elimination<T> factors_;
  ColumnChunks<T> chunks_;
};

template <class Lane, class S>
class Looped<Lane, SubstitutionTask<S>> {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;

 public:
  Looped(const SubstitutionTask<S>& task, WorkspaceBundle& bundle)
      : task_(task),
        a_(Grid<T>::take(bundle, task.src.rows, task.src.rows)),
        pivots_(Line<V>::take(bundle, task.pivots.cols)),
        chunks_(bundle, task.columns) {}

  Status<V> run(Lane& lane) {
    const int swaps = pivots_.size;
    if (!lane.repeats(task_.src) || (swaps > 0 && !lane.repeats(task_.pivots))) load(lane);
    return chunks_.run(lane, task_.columns, status_, constant<V, int>, [&](Grid<T> x) {
      for (int k = 0; !task_.swaps_last && k < swaps; ++k) swap_rows(x, k, pivots_[k], 0);
      substitute_forward(a_, task_.lower, x);
      conjugate_mirrored_diagonal();
      substitute_forward(a_.reversed(), task_.upper, x.upside_down());
      conjugate_mirrored_diagonal();
      for (int k = swaps - 1; task_.swaps_last && k >= 0; --k) swap_rows(x, k, pivots_[k], 0);
    });
  }

 private:
  // A given factor's diagonal need not be real, and both triangles share it.
  void conjugate_mirrored_diagonal() const {
    if (kIsComplex<T> && task_.mirrored) for_each(a_.diagonal(), [](T& x) { x = conj(x); });
  }

  void load(Lane& lane) {
    lane.load(task_.src, a_);
    if (pivots_.size > 0) lane.load(task_.pivots, Grid<V>::of(pivots_));
    status_ = {};
    status_.report(has_non_finite(taint(a_, task_.part())), kInfoNonFinite);
    for_each(pivots_, [&](V pivot) {
      status_.report((pivot < V(1)) | (pivot > constant<V>(pivots_.size)), kInfoBadPivot);
    });
    if (task_.has_diagonal()) report_zeros(status_, a_.diagonal());
    for (int i = 0; task_.mirrored && i < a_.rows; ++i) {
      for (int j = i + 1; j < a_.rows; ++j) a_(i, j) = conj(a_(j, i));
    }
  }

  Status<V> status_;
  const SubstitutionTask<S>& task_;
  Grid<T> a_;
  Line<V> pivots_;
  ColumnChunks<T> chunks_;
};

}  // namespace ladnn::lanes
