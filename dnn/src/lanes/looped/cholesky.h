// Left-looking Cholesky factorisation: each column is summed in registers and written once.
#pragma once

#include "lanes/looped/grid.h"

namespace ladnn::lanes {

/// Sets `factor` from the lower triangle of `src`, with zeros above it.
template <class Lane, class S, class T>
void factor_cholesky(Lane& lane, const Matrices<const S>& src, const Grid<T>& factor,
                     Status<Real<T>>& status) {
  using V = Real<T>;
  const Grid<T> a = factor;
  lane.load(src, a);
  drop_imaginary_parts(a.diagonal());
  status.report(has_non_finite(taint(factor, Part::lower())), kInfoNonFinite);
  for (int k = 0; k < a.rows; ++k) {
    subtract_product<true>(a.column(k).from(k), a.from(k, 0).leading(a.rows - k, k), a.row(k));
    status.report(!(real(a(k, k)) > V(0)), k + 1);
    const Root<V> root(real(a(k, k)));
    a(k, k) = T(root.value);
    for (int i = k + 1; i < a.rows; ++i) {
      a(i, k) = a(i, k) * root.inverse;
      a(k, i) = zero<T>();
    }
  }
}

template <class Lane, class S>
class Looped<Lane, CholeskyTask<S>> {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;

 public:
  Looped(const CholeskyTask<S>& task, WorkspaceBundle& bundle)
      : task_(task), a_(Grid<T>::take(bundle, task.src.rows, task.src.rows)) {}

  Status<V> run(Lane& lane) const {
    Status<V> status;
    factor_cholesky(lane, task_.src, a_, status);
    store_grid(lane, task_.dst, a_, status);
    return status;
  }

 private:
  const CholeskyTask<S>& task_;
  Grid<T> a_;
};

}  // namespace ladnn::lanes
