// With metric = L * L^H, the eigenvectors y of L^-1 * src * L^-H give v = L^-H * y. A grid that is
// indexed (column, row) holds a Hermitian matrix's conjugate, so L is conjugated too.
#pragma once

#include "lanes/looped/cholesky.h"
#include "lanes/looped/eigh.h"
#include "lanes/looped/solve.h"

namespace ladnn::lanes {

template <class Lane, class S, class R>
class Looped<Lane, GeneralizedEighTask<S, R>> {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;

 public:
  Looped(const GeneralizedEighTask<S, R>& task, WorkspaceBundle& bundle)
      : task_(task),
        system_(bundle, task.src.rows, task.vectors.cols),
        l_(Grid<T>::take(bundle, task.src.rows, task.src.rows)),
        exponents_(Line<V>::take(bundle, task.src.rows)) {}

  Status<V> run(Lane& lane) {
    Status<V> status = system_.load(lane, task_.src);
    factor_cholesky(lane, task_.metric.conjugated(), l_, status);
    const V exponent = balance();
    reduce();
    status.report(has_non_finite(taint(system_.a, Part::upper())), kInfoOverflow);
    const V unscale = exponent - scale_exponent(system_.solve(lane, status));
    const Line<V> values = system_.values().from(task_.first).leading(task_.values.cols);
    for_each(values, [&](V& x) { x = ldexp(x, unscale) + V(0); });
    if (task_.vectors.cols > 0) {
      const Grid<T> vectors = form_vectors(lane);
      status.report(has_non_finite(taint(vectors)), kInfoOverflow);
      status = lane.gather_columns(status);
      lane.store_columns(task_.vectors, 0, vectors);
    }
    store_values(lane, task_.values, values, status);
    lane.poison_if(status.failed(), task_.vectors);
    return status;
  }

 private:
  static T times_power(T x, V exponent) { return WideProduct<T>{x, exponent}.value(); }

  // Scales each row of L to about 1, and the matrix to match. That leaves the eigenvalues as they
  // are, but for one power of two, whose exponent this returns.
  V balance() const {
    const Grid<T> a = system_.a;
    V top(-4 * std::numeric_limits<R>::max_exponent);
    for (int j = 0; j < a.rows; ++j) {
      Line<T> row = l_.row(j).leading(j + 1);
      exponents_[j] = scale_exponent(normalise(row));
      for (int i = 0; i <= j; ++i) {
        const V own = exponents_[i] + exponents_[j] - scale_exponent(unit_scale(abs_max(a(i, j))));
        top = select(is_zero(a(i, j)), top, max(top, own));
      }
    }
    for (int j = 0; j < a.rows; ++j) {
      for (int i = 0; i <= j; ++i) {
        a(i, j) = times_power(a(i, j), exponents_[i] + exponents_[j] - top);
        a(j, i) = conj(a(i, j));
      }
    }
    return top;
  }

  void reduce() const {
    const Grid<T> a = system_.a;
    substitute_forward(l_, Triangle::Stored, a);
    for (int j = 0; j < a.rows; ++j) {
      for (int i = 0; i <= j; ++i) {
        const T upper = conj(a(j, i)), lower = conj(a(i, j));
        a(i, j) = upper;
        a(j, i) = lower;
      }
    }
    substitute_forward(l_, Triangle::Stored, a);
    drop_imaginary_parts(a.diagonal());
  }

  // The lane's own vectors, as columns.
  Grid<T> form_vectors(Lane& lane) const {
    const Grid<T> y = system_.form_vectors(lane, task_.first, /*shared=*/true);
    const Grid<T> v = system_.a.leading(y.cols, y.rows);
    for (int i = 0; i < v.rows; ++i) {
      for (int j = 0; j < v.cols; ++j) v(i, j) = y(j, i);
    }
    substitute_forward(l_.transposed().reversed(), Triangle::Stored, v.upside_down());
    for (int i = 0; i < v.rows; ++i) {
      Line<T> row = v.row(i);
      multiply(row, ldexp(V(1), exponents_[i]));
    }
    for (int j = 0; j < v.cols; ++j) {
      Line<T> vector = v.column(j);
      const V unscale = inverse_scale(normalise(vector));
      fix_phase(vector);
      multiply(vector, unscale);
    }
    return v;
  }

  const GeneralizedEighTask<S, R>& task_;
  Eigensystem<T> system_;
  Grid<T> l_;
  Line<V> exponents_;
};

}  // namespace ladnn::lanes
