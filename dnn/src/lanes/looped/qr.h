// Householder QR, and products with its reflectors. Grids are indexed (column, row).
#pragma once

#include "lanes/looped/columns.h"
#include "lanes/looped/reflectors.h"

namespace ladnn::lanes {

template <class Lane, class S>
class Looped<Lane, QRTask<S>> {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;

 public:
  Looped(const QRTask<S>& task, WorkspaceBundle& bundle)
      : task_(task),
        a_(Grid<T>::take(bundle, task.src.cols, task.src.rows)),
        q_(Grid<T>::take(bundle, task.q.cols, task.q.rows)),
        tau_(Line<T>::take(bundle, a_.diagonal().size)),
        unscale_(Line<V>::take(bundle, task.src.cols)) {}

  Status<V> run(Lane& lane) const {
    const Grid<T> a = a_;
    lane.load(task_.src, a.transposed());
    Status<V> status;
    status.report(has_non_finite(taint(a_)), kInfoNonFinite);
    // Q does not depend on the columns' scales, so each gets its own.
    for (int j = 0; j < a.rows; ++j) {
      Line<T> column = a.row(j);
      unscale_[j] = inverse_scale(normalise(column));
    }
    for (int k = 0; k < tau_.size; ++k) clear_first_row(a.from(k, k), tau_[k]);
    if (q_.rows > 0) form_q();
    for (int j = 0; j < a.rows; ++j) {
      Line<T> column = row_of_part(a, j, Part::lower());
      multiply(column, unscale_[j]);
      if (!task_.tau.cols) fill(a.row(j).from(column.size), zero<T>());
    }
    status.report(has_non_finite(taint(a_, Part::lower())), kInfoOverflow);
    store_grid(lane, task_.r, a.transposed(), status);
    if (q_.rows > 0) store_grid(lane, task_.q, q_.transposed(), status);
    if (task_.tau.cols) store_grid(lane, task_.tau, Grid<T>::of(tau_), status);
    return status;
  }

 private:
  // From the last reflector back, each meets only zeros in the columns before its own.
  void form_q() const {
    fill_identity(q_);
    for (int k = tau_.size - 1; k >= 0; --k) {
      reflect_rows(a_.row(k).from(k), tau_[k], q_.from(k, k));
    }
  }

  const QRTask<S>& task_;
  Grid<T> a_, q_;
  Line<T> tau_;
  Line<V> unscale_;
};

template <class Lane, class S>
class Looped<Lane, ReflectTask<S>> {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;

 public:
  Looped(const ReflectTask<S>& task, WorkspaceBundle& bundle)
      : task_(task),
        v_(Grid<T>::take(bundle, task.src.cols, task.src.rows)),
        tau_(Line<T>::take(bundle, task.src.cols)),
        chunks_(bundle, task.columns) {}

  Status<V> run(Lane& lane) const {
    Status<V> status;
    if (tau_.size > 0) {
      lane.load(task_.src, v_.transposed());
      lane.load(task_.tau, Grid<T>::of(tau_));
      const V taints = taint(v_, Part::strictly_lower().transposed()) + taint(Grid<T>::of(tau_));
      status.report(has_non_finite(taints), kInfoNonFinite);
    }
    return chunks_.run(lane, task_.columns, status, constant<V, int>,
                       [&](Grid<T> x) { transform(x.transposed()); });
  }

 private:
  void transform(Grid<T> x) const {
    V unscale[ColumnChunks<T>::kWidth];
    for (int j = 0; j < x.rows; ++j) {
      Line<T> column = x.row(j);
      const V scale = overflow_guard(column);
      multiply(column, scale);
      unscale[j] = inverse_scale(scale);
    }
    if (task_.adjoint) {
      for (int k = 0; k < tau_.size; ++k) {
        reflect_rows(v_.row(k).from(k), conj(tau_[k]), x.from(0, k));
      }
    } else {
      multiply_by_q(v_, tau_, x);
    }
    for (int j = 0; j < x.rows; ++j) {
      Line<T> column = x.row(j);
      multiply(column, unscale[j]);
    }
  }

  const ReflectTask<S>& task_;
  Grid<T> v_;
  Line<T> tau_;
  ColumnChunks<T> chunks_;
};

}  // namespace ladnn::lanes
