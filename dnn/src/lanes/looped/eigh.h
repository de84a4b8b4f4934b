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
      const T entry = column[i];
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

template <class Lane, class S, class R>
class Looped<Lane, EighTask<S, R>> {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;

 public:
  Looped(const EighTask<S, R>& task, WorkspaceBundle& bundle)
      : task_(task),
        a_(Grid<T>::take(bundle, task.src.rows, task.src.rows)),
        vectors_(Grid<T>::take(bundle, task.vectors.cols, task.vectors.cols)),
        tau_(Line<T>::take(bundle, task.src.rows - 1)),
        product_(Line<T>::take(bundle, task.src.rows)),
        iteration_(bundle, task.src.rows, task.vectors.cols > 0) {}

  Status<V> run(Lane& lane) const {
    const Part held = Part::upper();
    lane.load(task_.src, a_.transposed());
    drop_imaginary_parts(a_.diagonal());
    Status<V> status;
    status.report(has_non_finite(taint(a_, held)), kInfoNonFinite);
    const V unscale = inverse_scale(normalise_part(a_, held));
    tridiagonalise();
    iteration_.diagonalise(status);

    const Grid<V> values = Grid<V>::of(iteration_.d);
    for_each(iteration_.d, [&](V& x) { x = fma(x, unscale, V(0)); });
    status.report(has_non_finite(taint(values)), kInfoOverflow);
    store_grid(lane, task_.values, values, status);
    if (vectors_.rows == 0) return status;

    embed(iteration_.factors[0], vectors_);
    multiply_by_q(a_.from(0, 1), tau_, vectors_.from(0, 1));
    for (int j = 0; j < vectors_.rows; ++j) {
      Line<T> vector = vectors_.row(j);
      fix_phase(vector);
    }
    store_grid(lane, task_.vectors, vectors_.transposed(), status);
    return status;
  }

 private:
  void tridiagonalise() const {
    const Grid<T> a{a_.data, a_.rows, a_.cols, a_.row_step};
    for (int k = 0; k < tau_.size; ++k) {
      const Line<T> v = a.row(k).from(k + 1);
      tau_[k] = make_reflector(v);
      iteration_.e[k] = real(std::exchange(v[0], constant<T>(1)));
      reflect_hermitian(v.data, tau_[k], a.from(k + 1, k + 1), product_.data);
    }
    for (int k = 0; k < a.rows; ++k) iteration_.d[k] = real(a(k, k));
  }

  const EighTask<S, R>& task_;
  Grid<T> a_, vectors_;
  Line<T> tau_, product_;
  Iteration<V, 1> iteration_;
};

}  // namespace ladnn::lanes
