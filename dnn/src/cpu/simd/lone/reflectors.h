// QR, and products with reflectors, of one matrix at a time.
#pragma once

#include "cpu/simd/lone/solves.h"
#include "lanes/looped/reflectors.h"

namespace ladnn::cpu::LADNN_ISA {

/// The lanes hold neighbouring columns, and every lane makes each reflector.
template <class S>
class Lone<QRTask<S>> {
  using V = Packed<S>;
  using Reals = lanes::Real<V>;
  static constexpr int kWidth = V::kWidth;

 public:
  Lone(const QRTask<S>& task, WorkspaceBundle& bundle)
      : task_(task),
        a_(Sheet<S>::take(bundle, task.src.rows, task.src.cols)),
        q_(Sheet<S>::take(bundle, task.q.rows, task.q.cols)),
        tau_(Line<S>::take(bundle, a_.numbers().diagonal().size)),
        reflectors_(Grid<S>::take(bundle, tau_.size, task.src.rows)),
        reflector_(Line<V>::take(bundle, task.src.rows)),
        unscale_(Line<Reals>::take(bundle, a_.vectors.cols)) {}

  int32_t run(int64_t index) const {
    if (!a_.load(task_.src, index)) return withdraw_all(kInfoNonFinite, index);
    if (!triangularise()) return withdraw_all(kInfoOverflow, index);
    if (task_.tau.cols) {
      const Grid<S> a = a_.numbers();
      for (int k = 0; k < tau_.size; ++k) {
        task_.tau.at(index)[k] = tau_[k];
        for (int i = k + 1; i < a.rows; ++i) a(i, k) = reflectors_(k, i);
      }
    }
    a_.store(task_.r, index, task_.tau.cols ? Part{} : Part::upper());
    if (q_.cols == 0) return kInfoSuccess;
    form_q();
    q_.store(task_.q, index);
    return kInfoSuccess;
  }

 private:
  int32_t withdraw_all(int32_t info, int64_t index) const {
    withdraw(info, index, task_.q);
    withdraw(info, index, task_.r);
    return withdraw(info, index, task_.tau);
  }

  // Says whether R is finite. What lies below it is rounding error.
  bool triangularise() const {
    const Grid<V> columns = a_.vectors.transposed();
    const Grid<S> a = a_.numbers();
    for (int j = 0; j < columns.rows; ++j) {
      Line<V> column = columns.row(j);
      unscale_[j] = inverse_scale(lanes::normalise(column));
    }
    for (int k = 0; k < tau_.size; ++k) {
      const Line<V> v = broadcast(a.column(k).from(k), reflector_);
      const V tau = lanes::make_reflector(v);
      lanes::reflect_rows(v, conj(tau), columns.from((k + 1) / kWidth, k));
      for (int i = 0; i < v.size; ++i) reflectors_(k, k + i) = entry(v[i], 0);
      tau_[k] = entry(tau, 0);
      a(k, k) = entry(v[0], 0);
    }
    for (int j = 0; j < columns.rows; ++j) {
      Line<V> column = columns.row(j);
      lanes::multiply(column, unscale_[j]);
    }
    return a_.is_finite();
  }

  void form_q() const {
    set_identity(q_);
    for (int k = tau_.size - 1; k >= 0; --k) {
      lanes::reflect_rows(broadcast(reflectors_.row(k).from(k), reflector_), V(tau_[k]),
                          q_.vectors.transposed().from(k / kWidth, k));
    }
  }

  const QRTask<S>& task_;
  Sheet<S> a_, q_;
  Line<S> tau_;
  Grid<S> reflectors_;
  Line<V> reflector_;
  Line<Reals> unscale_;
};

/// The reflectors are read where they lie, and screened as the factors of a substitution are.
template <class S>
class Lone<ReflectTask<S>> {
  using V = Packed<S>;
  using Reals = lanes::Real<V>;

 public:
  Lone(const ReflectTask<S>& task, WorkspaceBundle& bundle)
      : task_(task),
        chunks_(bundle, task.columns),
        reflector_(Line<V>::take(bundle, task.src.rows)),
        unscale_(Line<Reals>::take(bundle, chunks_.most_vectors())) {}

  int32_t run(int64_t index) const {
    const Grid<S> v = grid_of(task_.src, index).transposed();
    const Line<S> tau = grid_of(task_.tau, index).row(0).leading(v.rows);
    const int32_t info = chunks_.run(
        index, kInfoSuccess, [&](const Sheet<S>& x) { transform(v, tau, x.vectors.transposed()); });
    if (!info && task_.columns.out.cols > 0) return info;
    const bool finite =
        is_finite(v, Part::strictly_lower().transposed()) && is_finite(Grid<S>::of(tau));
    return finite ? info : kInfoNonFinite;
  }

 private:
  void transform(Grid<S> v, Line<S> tau, Grid<V> x) const {
    for (int j = 0; j < x.rows; ++j) {
      Line<V> column = x.row(j);
      const Reals scale = lanes::overflow_guard(column);
      lanes::multiply(column, scale);
      unscale_[j] = inverse_scale(scale);
    }
    for (int step = 0; step < tau.size; ++step) {
      const int k = task_.adjoint ? step : tau.size - 1 - step;
      lanes::reflect_rows(broadcast(v.row(k).from(k), reflector_, task_.src.conjugate),
                          conj_if(task_.tau.conjugate != task_.adjoint, V(tau[k])), x.from(0, k));
    }
    for (int j = 0; j < x.rows; ++j) {
      Line<V> column = x.row(j);
      lanes::multiply(column, unscale_[j]);
    }
  }

  const ReflectTask<S>& task_;
  Chunks<S> chunks_;
  Line<V> reflector_;
  Line<Reals> unscale_;
};

}  // namespace ladnn::cpu::LADNN_ISA
