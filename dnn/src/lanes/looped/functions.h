// Matrix functions: a decomposition, other values in place of its own, and the product again.
// Factors hold a vector in each row.
#pragma once

#include "lanes/looped/columns.h"
#include "lanes/looped/eigh.h"
#include "lanes/looped/lu.h"
#include "lanes/looped/svd.h"
#include "lanes/weights.h"

namespace ladnn::lanes {

template <class T>
void multiply_rows(Grid<T> a, Real<T> factor) {
  for (int i = 0; i < a.rows; ++i) {
    Line<T> row = a.row(i);
    multiply(row, factor);
  }
}

/// Products of the form to * diag(weights) * from^H.
template <class T>
class Recombination {
 public:
  Line<T> weights;

  Recombination(WorkspaceBundle& bundle, int64_t count)
      : weights(Line<T>::take(bundle, count)), shares_(Line<T>::take(bundle, count)) {}

  LADNN_STEP void form(const Grid<T>& to, const Grid<T>& from, const Grid<T>& product,
                       bool only_lower = false) const {
    for (int j = 0; j < product.cols; ++j) {
      const int top = only_lower ? j : 0;
      for (int k = 0; k < shares_.size; ++k) shares_[k] = -conj(from(k, j)) * weights[k];
      sum_shares(to.from(0, top), product.column(j).from(top));
    }
  }

  /// Mirrored from its lower triangle. The weights must share one imaginary part, which then shows
  /// on the diagonal alone.
  void form_hermitian(Grid<T> factor, Grid<T> h) const {
    [[maybe_unused]] const Real<T> imaginary = imag(weights[0]) + Real<T>(0);
    drop_imaginary_parts(weights);
    form(factor, factor, h, /*only_lower=*/true);
    for (int j = 0; j < h.cols; ++j) {
      for (int i = j + 1; i < h.rows; ++i) h(j, i) = conj(h(i, j));
      if constexpr (kIsComplex<T>) h(j, j).im = imaginary;
    }
  }

  /// Multiplies x, which has room for the result.
  void apply(Grid<T> to, Grid<T> from, Line<T> x) const {
    fill(shares_, zero<T>());
    subtract_product<true>(shares_, from, x);
    for (int k = 0; k < shares_.size; ++k) shares_[k] = conj(shares_[k]) * weights[k];
    sum_shares(to, x.leading(to.cols));
  }

 private:
  void sum_shares(Grid<T> to, Line<T> y) const {
    fill(y, zero<T>());
    subtract_product(y, to.transposed(), shares_);
  }

  // How much of each vector to take, negated.
  Line<T> shares_;
};

template <class Lane, class S>
class Looped<Lane, HermitianFunctionTask<S>> {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;

 public:
  Looped(const HermitianFunctionTask<S>& task, WorkspaceBundle& bundle)
      : task_(task),
        system_(bundle, task.src.rows, task.src.rows),
        product_(bundle, task.src.rows) {}

  Status<V> run(Lane& lane) {
    Status<V> status = system_.load(lane, task_.src);
    const V scale = system_.solve(lane, status);
    const Line<V> values = system_.values();
    const V largest = largest_part(values);
    V room(1);
    for_each(values, [&](V w) { room = -max(-room, -room_for(task_, w, scale)); });
    for (int k = 0; k < values.size; ++k) {
      product_.weights[k] = T(function_of(task_, values[k], largest, scale, status, room));
    }
    product_.form_hermitian(system_.form_vectors(lane, 0, /*shared=*/false), system_.a);
    if (any(room != V(1))) multiply_rows(system_.a, inverse_scale(room));
    status.report(has_non_finite(taint(system_.a, Part::lower())), kInfoOverflow);
    store_grid(lane, task_.dst, system_.a, status);
    return status;
  }

 private:
  const HermitianFunctionTask<S>& task_;
  Eigensystem<T> system_;
  Recombination<T> product_;
};

template <class Lane, class S, class R>
class Looped<Lane, SingularFunctionTask<S, R>> {
  using T = typename Lane::template Value<S>;
  using V = Real<T>;

 public:
  Looped(const SingularFunctionTask<S, R>& task, WorkspaceBundle& bundle)
      : task_(task),
        system_(bundle, task.src.rows, task.src.cols, side_if(has_vectors()),
                side_if(has_vectors())),
        product_(bundle, task.src.cols),
        unitary_(bundle, side_if(rotates()), side_if(rotates())),
        hermitian_(Grid<T>::take(bundle, task.hermitian.rows, task.hermitian.cols)),
        chunks_(bundle, task.columns.identity ? Columns<S>{} : task.columns) {}

  Status<V> run(Lane& lane) {
    if (task_.hermitian.cols || !lane.repeats(task_.src)) decompose(lane);
    Status<V> status = status_;
    if (has_vectors()) status = task_.columns.identity ? store_product(lane) : solve(lane);
    if (task_.hermitian.cols) store_hermitian(lane, status);
    if (!inverts()) return status;
    if (task_.values.cols) store_grid(lane, task_.values, Grid<V>::of(system_.values()), status);
    V rank = select(status.failed(), V(-1), rank_);
    lane.store(task_.rank, Grid<V>{&rank, 1, 1, 1});
    return status;
  }

 private:
  bool has_vectors() const { return task_.columns.out.cols > 0; }
  bool inverts() const { return task_.weights == Weights::Reciprocals; }
  bool rotates() const { return task_.weights == Weights::Rotation; }
  int64_t side_if(bool needed) const { return needed ? task_.src.cols : 0; }
  Grid<T> from() const { return task_.from_left ? vectors_.left : vectors_.right; }
  Grid<T> to() const { return task_.from_left ? vectors_.right : vectors_.left; }

  void decompose(Lane& lane) {
    status_ = {};
    scale_ = system_.solve(lane, task_.src, status_);
    if (has_vectors()) vectors_ = system_.form_vectors(lane, 0, /*shared=*/false);
    Line<V> values = system_.values();
    rank_ = V(0);
    for (int k = 0; k < values.size; ++k) {
      const V weight = inverts() ? cut_reciprocal(values[k], values[0], task_.rcond) : V(1);
      rank_ = rank_ + select(weight != V(0), V(1), V(0));
      product_.weights[k] = T(weight);
    }
    if (rotates()) weigh_for_rotation();
    if (inverts()) multiply(values, inverse_scale(scale_));
  }

  void weigh_for_rotation() const {
    product_.form(vectors_.left, vectors_.right, unitary_.lu);
    unitary_.factor();
    T det = constant<T>(1);
    for (int k = 0; k < unitary_.pivots.size; ++k) det = det * unitary_.signed_pivot(k);

    const Line<V> others = system_.values().leading(task_.src.cols - 1);
    const auto product_of = [&](auto turn) {
      Turn<T> product;
      for_each(others, [&](V s) { product = product * turn(s); });
      return product;
    };
    const RotationWeights<T> rotation(det, system_.values()[others.size], product_of,
                                      [](auto mask) { return any(mask); });
    for (int k = 0; k < others.size; ++k) product_.weights[k] = rotation.of_other(others[k]);
    product_.weights[others.size] = rotation.of_least();
  }

  Status<V> store_product(Lane& lane) const {
    const Grid<T> spare = system_.spare(), product = task_.from_left ? spare : spare.transposed();
    Status<V> status = status_;
    product_.form(to(), from(), product);
    if (inverts()) {
      multiply_rows(spare, scale_);
      status.report(has_non_finite(taint(spare)), kInfoOverflow);
    }
    store_grid(lane, task_.columns.out, product, status);
    return status;
  }

  Status<V> solve(Lane& lane) const {
    return chunks_.run(lane, task_.columns, status_, constant<V, int>, [&](Grid<T> x) {
      for (int j = 0; j < x.cols; ++j) {
        Line<T> given = x.column(j).leading(from().cols);
        const Rescale<V> rescale(scale_, normalise(given));
        product_.apply(to(), from(), given);
        for_each(given.leading(to().cols), [&](T& each) { each = rescale(each); });
      }
    });
  }

  // Spends the weights.
  void store_hermitian(Lane& lane, Status<V>& status) const {
    const Line<T> weights = product_.weights;
    for (int k = 0; k < weights.size; ++k) weights[k] = conj(weights[k]) * system_.values()[k];
    product_.form_hermitian(task_.hermitian_of_left ? vectors_.left : vectors_.right, hermitian_);
    multiply_rows(hermitian_, inverse_scale(scale_));
    status.report(has_non_finite(taint(hermitian_)), kInfoOverflow);
    store_grid(lane, task_.hermitian, hermitian_, status);
    lane.poison_if(status.failed(), task_.columns.out);
  }

  Status<V> status_;
  V scale_{1}, rank_{0};
  const SingularFunctionTask<S, R>& task_;
  SingularSystem<T> system_;
  typename SingularSystem<T>::Vectors vectors_{};
  Recombination<T> product_;
  Elimination<T> unitary_;
  Grid<T> hermitian_;
  ColumnChunks<T> chunks_;
};

}  // namespace ladnn::lanes
