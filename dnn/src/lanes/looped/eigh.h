// Householder tridiagonalisation, the QR iteration, and a back-transformation. Grids are indexed
// (column, row), so the lower triangle is a grid's upper one.
#pragma once

#include "lanes/looped/iteration.h"
#include "lanes/looped/reflectors.h"

namespace ladnn::lanes {

/// a = H^H * a * H, as in LAPACK's hetd2. `v` holds its leading 1, and `p` is scratch.
template <class T>
void reflect_hermitian(const T* v, T tau, Grid<T> a, T* p) {
  const int n = a.rows;
  for (int i = 0; i < n; ++i) p[i] = zero<T>();
  T overlap = zero<T>();
  for (int j = 0; j < n; ++j) {
    const T* column = &a(j, 0);
    const T factor = v[j];
    T sum = factor * real(column[j]);
    for (int i = j + 1; i < n; ++i) {
      T entry = column[i];
      p[i] = mul_add(entry, factor, p[i]);
      sum = mul_add(conj(entry), v[i], sum);
    }
    p[j] = (p[j] + sum) * tau;
    overlap = mul_add(conj(p[j]), factor, overlap);
  }
  const T alpha = tau * overlap * Real<T>(-0.5);
  for (int i = 0; i < n; ++i) p[i] = mul_add(alpha, v[i], p[i]);
  for (int j = 0; j < n; ++j) {
    T* column = &a(j, 0);
    const T from_p = conj(p[j]), from_v = conj(v[j]);
    for (int i = j; i < n; ++i) {
      column[i] = mul_add(-v[i], from_p, mul_add(-p[i], from_v, column[i]));
    }
  }
}

/// A Hermitian matrix, and `count` of its eigenvectors.
template <class T>
class Eigensystem {
  using V = Real<T>;

 public:
  Grid<T> a;

  Eigensystem(WorkspaceBundle& bundle, int64_t n, int64_t count)
      : a(Grid<T>::take(bundle, n, n)),
        vectors_(Grid<T>::take(bundle, count, n)),
        tau_(Line<T>::take(bundle, n - 1)),
        product_(Line<T>::take(bundle, n)),
        iteration_(bundle, n, count > 0) {}

  template <class Lane, class S>
  Status<V> load(Lane& lane, const Matrices<const S>& src) const {
    lane.load(src, a.transposed());
    drop_imaginary_parts(a.diagonal());
    Status<V> status;
    status.report(has_non_finite(taint(a, Part::upper())), kInfoNonFinite);
    return status;
  }

  /// Finds the `values` of the matrix times a power of two, and returns that power.
  template <class Lane>
  LADNN_STEP V solve(const Lane& lane, Status<V>& status) {
    const V scale = normalise_part(a, Part::upper());
    tridiagonalise();
    iteration_.diagonalise(lane, status);
    return scale;
  }
  Line<V> values() const { return iteration_.d; }

  /// The vectors from `first` on, one in each row. If `shared`, only the lane's own of them.
  template <class Lane>
  LADNN_STEP Grid<T> form_vectors(const Lane& lane, int first, bool shared) const {
    const int count = vectors_.rows;
    const Grid<T> x = vectors_.leading(shared ? lane.own_columns(count) : count, a.rows);
    iteration_.embed(lane, 0, first, count, shared, x);
    multiply_by_q(a.from(0, 1), tau_, x.from(0, 1));
    return x;
  }

 private:
  void tridiagonalise() const {
    const Grid<T> h{a.data, a.rows, a.cols, a.row_step};
    for (int k = 0; k < tau_.size; ++k) {
      const Line<T> v = h.row(k).from(k + 1);
      tau_[k] = make_reflector(v);
      iteration_.e[k] = real(std::exchange(v[0], constant<T>(1)));
      reflect_hermitian(v.data, tau_[k], h.from(k + 1, k + 1), product_.data);
    }
    for (int k = 0; k < h.rows; ++k) iteration_.d[k] = real(h(k, k));
  }

  Grid<T> vectors_;
  Line<T> tau_, product_;
  Iteration<V, 1> iteration_;
};

template <class Lane, class S, class R>
class Looped<Lane, EighTask<S, R>> {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;

 public:
  Looped(const EighTask<S, R>& task, WorkspaceBundle& bundle)
      : task_(task), system_(bundle, task.src.rows, task.vectors.cols) {}

  Status<V> run(Lane& lane) {
    Status<V> status = system_.load(lane, task_.src);
    const V unscale = inverse_scale(system_.solve(lane, status));
    const Line<V> values = system_.values().from(task_.first).leading(task_.values.cols);
    for_each(values, [&](V& x) { x = fma(x, unscale, V(0)); });
    store_values(lane, task_.values, values, status);
    if (task_.vectors.cols == 0) return status;

    const Grid<T> vectors = system_.form_vectors(lane, task_.first, /*shared=*/true);
    for (int j = 0; j < vectors.rows; ++j) {
      Line<T> vector = vectors.row(j);
      fix_phase(vector);
    }
    store_own_columns(lane, task_.vectors, vectors.transposed(), status);
    return status;
  }

 private:
  const EighTask<S, R>& task_;
  Eigensystem<T> system_;
};

}  // namespace ladnn::lanes
