// Golub and Kahan's SVD: Householder bidiagonalisation, the QR iteration, and back-transformations.
// Grids are indexed (column, row).
#pragma once

#include "lanes/looped/iteration.h"
#include "lanes/looped/reflectors.h"

namespace ladnn::lanes {

template <class Lane, class S, class R>
class Looped<Lane, SVDTask<S, R>> {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;

 public:
  Looped(const SVDTask<S, R>& task, WorkspaceBundle& bundle)
      : task_(task),
        a_(Grid<T>::take(bundle, task.src.cols, task.src.rows)),
        left_(Grid<T>::take(bundle, task.left.cols, task.left.rows)),
        right_(Grid<T>::take(bundle, task.right.cols, task.right.rows)),
        left_tau_(Line<T>::take(bundle, task.src.cols)),
        right_tau_(Line<T>::take(bundle, task.src.cols - 1)),
        iteration_(bundle, task.src.cols, task.right.cols > 0) {}

  Status<V> run(Lane& lane) const {
    lane.load(task_.src, a_.transposed());
    Status<V> status;
    status.report(has_non_finite(taint(a_)), kInfoNonFinite);
    const V unscale = inverse_scale(normalise_part(a_));
    bidiagonalise();
    iteration_.diagonalise(status);

    const Grid<V> values = Grid<V>::of(iteration_.d);
    multiply(iteration_.d, unscale);
    status.report(has_non_finite(taint(values)), kInfoOverflow);
    store_grid(lane, task_.values, values, status);
    if (right_.rows == 0) return status;

    form_vectors();
    store_grid(lane, task_.left, left_.transposed(), status);
    store_grid(lane, task_.right, right_.transposed(), status);
    return status;
  }

 private:
  void bidiagonalise() const {
    for (int k = 0; k < a_.rows; ++k) {
      clear_first_row(a_.from(k, k), left_tau_[k]);
      iteration_.d[k] = real(a_(k, k));
      if (k + 1 == a_.rows) break;
      clear_first_row(a_.transposed().from(k, k + 1), right_tau_[k]);
      iteration_.e[k] = real(a_(k + 1, k));
    }
  }

  void form_vectors() const {
    embed(iteration_.factors[0], left_);
    multiply_by_q(a_, left_tau_, left_);
    embed(iteration_.factors[1], right_);
    multiply_by_q(a_.transposed().from(0, 1), right_tau_, right_.from(0, 1));
    for (int j = 0; j < right_.rows; ++j) {
      Line<T> ruled = left_.row(j), partner = right_.row(j);
      // Rows were reflected as they are, which gives the conjugates of the right vectors.
      if constexpr (kIsComplex<T>) for_each(partner, [](T& x) { x = conj(x); });
      if (task_.signs_from_right) std::swap(ruled, partner);
      multiply(partner, fix_phase(ruled));
    }
  }

  const SVDTask<S, R>& task_;
  Grid<T> a_, left_, right_;
  Line<T> left_tau_, right_tau_;
  Iteration<V, 2> iteration_;
};

}  // namespace ladnn::lanes
