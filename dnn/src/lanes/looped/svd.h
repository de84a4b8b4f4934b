// Golub and Kahan's SVD: Householder bidiagonalisation, the QR iteration, and back-transformations.
// Grids are indexed (column, row).
#pragma once

#include "lanes/looped/iteration.h"
#include "lanes/looped/reflectors.h"

namespace ladnn::lanes {

/// A matrix of no more columns than rows, and some of its singular vectors.
template <class T>
class SingularSystem {
  using V = Real<T>;

 public:
  /// A vector in each row.
  struct Vectors {
    Grid<T> left, right;
  };

  SingularSystem(WorkspaceBundle& bundle, int64_t rows, int64_t cols, int64_t left_count,
                 int64_t right_count)
      : a_(Grid<T>::take(bundle, cols, rows)),
        vectors_{Grid<T>::take(bundle, left_count, rows), Grid<T>::take(bundle, right_count, cols)},
        left_tau_(Line<T>::take(bundle, cols)),
        right_tau_(Line<T>::take(bundle, cols - 1)),
        iteration_(bundle, cols, right_count > 0) {}

  /// Finds the `values` of the matrix times a power of two, and returns that power.
  template <class Lane, class S>
  LADNN_STEP V solve(const Lane& lane, const Matrices<const S>& src, Status<V>& status) {
    lane.load(src, a_.transposed());
    status.report(has_non_finite(taint(a_)), kInfoNonFinite);
    const V scale = normalise_part(a_);
    bidiagonalise();
    iteration_.diagonalise(lane, status);
    return scale;
  }
  Line<V> values() const { return iteration_.d; }
  /// As large as the transposed matrix, and free once the vectors are formed.
  Grid<T> spare() const { return a_; }

  /// The vectors from `first` on. If `shared`, only the lane's own pairs.
  template <class Lane>
  LADNN_STEP Vectors form_vectors(const Lane& lane, int first, bool shared) const {
    auto [left, right] = vectors_;
    const int count = right.rows;
    if (shared) left.rows = right.rows = static_cast<int>(lane.own_columns(count));
    iteration_.embed(lane, 0, first, count, shared, left);
    multiply_by_q(a_, left_tau_, left);
    iteration_.embed(lane, 1, first, count, shared, right);
    multiply_by_q(a_.transposed().from(0, 1), right_tau_, right.from(0, 1));
    // Rows were reflected as they are, which gives the conjugates of the right vectors.
    for (int j = 0; kIsComplex<T> && j < right.rows; ++j) {
      for_each(right.row(j), [](T& x) { x = conj(x); });
    }
    return {left, right};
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

  Grid<T> a_;
  Vectors vectors_;
  Line<T> left_tau_, right_tau_;
  Iteration<V, 2> iteration_;
};

template <class Lane, class S, class R>
class Looped<Lane, SVDTask<S, R>> {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;

 public:
  Looped(const SVDTask<S, R>& task, WorkspaceBundle& bundle)
      : task_(task),
        system_(bundle, task.src.rows, task.src.cols, task.left.cols, task.right.cols) {}

  Status<V> run(Lane& lane) {
    Status<V> status;
    const V unscale = inverse_scale(system_.solve(lane, task_.src, status));
    Line<V> values = system_.values().from(task_.first).leading(task_.values.cols);
    multiply(values, unscale);
    store_values(lane, task_.values, values, status);
    if (task_.right.cols == 0) return status;

    const bool shared = task_.left.cols == task_.right.cols;
    const auto [left, right] = system_.form_vectors(lane, task_.first, shared);
    for (int j = 0; j < right.rows; ++j) {
      Line<T> ruled = left.row(j), partner = right.row(j);
      if (task_.signs_from_right) std::swap(ruled, partner);
      multiply(partner, fix_phase(ruled));
    }
    if (shared) {
      store_own_columns(lane, task_.left, left.transposed(), status);
      store_own_columns(lane, task_.right, right.transposed(), status);
    } else {
      store_grid(lane, task_.left, left.transposed(), status);
      store_grid(lane, task_.right, right.transposed(), status);
    }
    return status;
  }

 private:
  const SVDTask<S, R>& task_;
  SingularSystem<T> system_;
};

}  // namespace ladnn::lanes
