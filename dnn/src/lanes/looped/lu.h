// Crout's form of Gaussian elimination, in which each entry is summed in registers.
#pragma once

#include "lanes/looped/grid.h"
#include "lanes/lu.h"

namespace ladnn::lanes {

/// The packed factors, as from getrf.
template <class T>
struct Elimination {
  using V = Real<T>;
  Grid<T> lu;
  Line<V> pivots;

  Elimination(WorkspaceBundle& bundle, int64_t rows, int64_t cols)
      : lu(Grid<T>::take(bundle, rows, cols)),
        pivots(Line<V>::take(bundle, rows < cols ? rows : cols)) {}

  template <class Lane, class S>
  Status<V> load(Lane& lane, const Matrices<const S>& src) const {
    lane.load(src, lu);
    Status<V> status;
    status.report(has_non_finite(taint(lu)), kInfoNonFinite);
    return status;
  }

  LADNN_STEP void factor() const {
    const Grid<T> a{lu.data, lu.rows, lu.cols, lu.row_step};
    for (int k = 0; k < pivots.size; ++k) {
      // U's entry comes first in every product, so that other loop orders can give these bits.
      subtract_product<false, true>(a.column(k).from(k), a.from(k, 0).leading(a.rows - k, k),
                                    a.column(k));
      pivots[k] = find_largest(a.column(k), k, [](T x) { return abs1(x); });
      swap_rows(lu, k, pivots[k], k + 1);
      const Divisor<T> pivot(a(k, k));
      for_each(a.column(k).from(k + 1), [&](T& x) { x = pivot.divide(x); });
      subtract_product(a.row(k).from(k + 1),
                       a.from(0, k + 1).leading(k, a.cols - k - 1).transposed(), a.row(k));
    }
  }

  /// The product of these is the determinant.
  T signed_pivot(int k) const {
    return select(pivots[k] == constant<V>(k + 1), lu(k, k), -lu(k, k));
  }
};

template <class Lane, class S>
class Looped<Lane, LUTask<S>> {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;

 public:
  Looped(const LUTask<S>& task, WorkspaceBundle& bundle)
      : task_(task), factors_(bundle, task.src.rows, task.src.cols) {}

  Status<V> run(Lane& lane) const {
    Status<V> status = factors_.load(lane, task_.src);
    factors_.factor();
    status.report(has_non_finite(taint(factors_.lu)), kInfoOverflow);
    store_grid(lane, task_.lu, factors_.lu, status);
    const Line<V> pivots = factors_.pivots;
    for (int k = 0; k < pivots.size; ++k) {
      pivots[k] = select(status.failed(), constant<V>(k + 1), pivots[k]);
    }
    lane.store(task_.pivots, Grid<V>::of(pivots));
    report_zeros(status, factors_.lu.diagonal());
    return status;
  }

 private:
  const LUTask<S>& task_;
  Elimination<T> factors_;
};

template <class Lane, class S, class R>
class Looped<Lane, DetTask<S, R>> {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;

 public:
  Looped(const DetTask<S, R>& task, WorkspaceBundle& bundle)
      : task_(task), factors_(bundle, task.src.rows, task.src.rows) {}

  Status<V> run(Lane& lane) const {
    const Grid<T> a = factors_.lu;
    const Status<V> status = factors_.load(lane, task_.src);
    WideProduct<T> det{constant<T>(1), V(0)};
    for (int i = 0; i < a.rows; ++i) {
      Line<T> row = a.row(i);
      det.exponent = det.exponent - scale_exponent(normalise(row));
    }
    factors_.factor();
    for (int k = 0; k < a.rows; ++k) det = det * WideProduct<T>::of(factors_.signed_pivot(k));
    store_determinant(lane, task_, det, status);
    return status;
  }

 private:
  const DetTask<S, R>& task_;
  Elimination<T> factors_;
};

}  // namespace ladnn::lanes
