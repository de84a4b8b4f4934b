// LU and determinants of one matrix at a time.
#pragma once

#include "cpu/simd/lone/common.h"
#include "lanes/lu.h"

namespace ladnn::cpu::LADNN_ISA {

/// Crout's elimination, a column of vectors at a time. Such a panel is transposed while its pivots
/// are chosen.
template <class S>
class Factors {
  using V = Packed<S>;
  using Reals = lanes::Real<V>;
  static constexpr int kWidth = V::kWidth;

 public:
  Sheet<S> lu;
  /// From 0.
  Line<int32_t> pivots;

  Factors(WorkspaceBundle& bundle, int64_t rows, int64_t cols)
      : lu(Sheet<S>::take(bundle, rows, cols)),
        pivots(Line<int32_t>::take(bundle, rows < cols ? rows : cols)),
        panel_(Sheet<S>::take(bundle, kWidth, rows)) {}

  LADNN_STEP void factor() const {
    const Grid<V> a = lu.vectors;
    const Grid<S> l = lu.numbers();
    for (int v = 0, first = 0; first < pivots.size; ++v, first += kWidth) {
      const int base = first / kBlock * kBlock, depth = first - base;
      if (depth == 0 && base > 0) {
        subtract_product(a.from(base, v), l.from(base, base - kBlock),
                         a.from(base - kBlock, v).leading(kBlock, a.cols - v));
      }
      subtract_product(a.from(first, v).leading(a.rows - first, 1), l.from(first, base),
                       a.from(base, v).leading(depth, 1));
      factor_panel(v, first);
      if (v + 1 == a.cols) break;
      const int height = pivots.size - first < kWidth ? pivots.size - first : kWidth;
      const Grid<V> band = a.from(first, v + 1).leading(height, a.cols - v - 1);
      subtract_product(band, l.from(first, base), a.from(base, v + 1).leading(depth, band.cols));
      substitute(l.from(first, first), Triangle::Unit, band);
    }
  }

 private:
  void factor_panel(int v, int first) const {
    const Sheet<S> panel = panel_.first_columns(lu.rows() - first), whole = lu;
    const Grid<V> a = whole.vectors.from(first, v), p = panel.vectors;
    for (int t = 0; t < p.cols; ++t) {
      copy_transposed(&a(t * kWidth, 0), a.row_step, &p(0, t), p.row_step);
    }
    const int width = whole.cols - first < kWidth ? whole.cols - first : kWidth;
    for (int k = 0; k < width && k < panel.cols; ++k) {
      const int pivot = find_pivot(panel, k);
      eliminate(panel, k, pivot, width);
      pivots[first + k] = first + pivot;
      if (a.cols + v > 1) whole.swap_rows(first + k, first + pivot);
    }
    for (int t = 0; t < p.cols; ++t) {
      copy_transposed(&p(0, t), p.row_step, &a(t * kWidth, 0), a.row_step);
    }
  }

  // As in `lanes::find_largest`, a NaN wins only on the diagonal.
  static int find_pivot(const Sheet<S>& panel, int k) {
    const V* column = &panel.vectors(k, 0);
    const int count = panel.vectors.cols;
    const Reals head = select(lane_numbers<S>() >= constant<Reals>(k), abs1(column[0]), Reals(-1));
    Reals best = max(head, abs1(V(panel.numbers()(k, k))));
    for (int t = 1; t < count; ++t) best = max(abs1(column[t]), best);
    best = largest_lane(best);
    // From the end, so that no branch depends on where the pivot is.
    int found = k;
    for (int t = count - 1; t >= 0; --t) {
      const unsigned hits = bits_of((t > 0 ? abs1(column[t]) : head) == best);
      const int first_hit = t * kWidth + __builtin_ctz(hits | 1U << Reals::kWidth) / kParts<S>;
      found ^= (found ^ first_hit) & -static_cast<int>(hits != 0);
    }
    return found;
  }

  static void eliminate(const Sheet<S>& panel, int k, int pivot, int width) {
    const Grid<S> entries = panel.numbers();
    const lanes::Divisor<V> divisor{V(entries(k, pivot))};
    for (int j = 0; j < width; ++j) std::swap(entries(j, k), entries(j, pivot));
    const int count = panel.vectors.cols;
    const auto below = lane_numbers<S>() > constant<Reals>(k);
    V* column = &panel.vectors(k, 0);
    const V head = select(below, divisor.divide(column[0]), column[0]);
    column[0] = head;
    for (int t = 1; t < count; ++t) column[t] = divisor.divide(column[t]);
    for (int j = k + 1; j < width; ++j) {
      const V factor(entries(j, k));
      V* other = &panel.vectors(j, 0);
      other[0] = select(below, fnma(factor, head, other[0]), other[0]);
      for (int t = 1; t < count; ++t) other[t] = fnma(factor, column[t], other[t]);
    }
  }

  Sheet<S> panel_;
};

template <class S>
class Lone<LUTask<S>> {
 public:
  Lone(const LUTask<S>& task, WorkspaceBundle& bundle)
      : task_(task), factors_(bundle, task.src.rows, task.src.cols) {}

  int32_t run(int64_t index) const {
    const int32_t info = factor(index);
    int32_t* pivots = task_.pivots.at(index);
    for (int k = 0; k < factors_.pivots.size; ++k) pivots[k] = (info ? k : factors_.pivots[k]) + 1;
    if (info) return withdraw(info, index, task_.lu);
    factors_.lu.store(task_.lu, index);
    return first_zero(factors_.lu.numbers().diagonal());
  }

 private:
  int32_t factor(int64_t index) const {
    if (!factors_.lu.load(task_.src, index)) return kInfoNonFinite;
    factors_.factor();
    return factors_.lu.is_finite() ? kInfoSuccess : kInfoOverflow;
  }

  const LUTask<S>& task_;
  Factors<S> factors_;
};

template <class S, class R>
class Lone<DetTask<S, R>> {
  using V = Packed<S>;
  using Reals = lanes::Real<V>;
  using T = typename ValueOf<S>::type;
  using Product = lanes::WideProduct<T>;

 public:
  Lone(const DetTask<S, R>& task, WorkspaceBundle& bundle)
      : task_(task), factors_(bundle, task.src.rows, task.src.rows) {}

  int32_t run(int64_t index) const {
    Product det{constant<T>(1), Reals(0)};
    const int32_t info = factors_.lu.load(task_.src, index) ? multiply_out(det) : kInfoNonFinite;
    Lane<R> lane({index, 1});
    lanes::store_determinant(lane, task_, det, {constant<Reals>(info)});
    return info;
  }

 private:
  int32_t multiply_out(Product& det) const {
    const Sheet<S>& a = factors_.lu;
    for (int i = 0; i < a.rows(); ++i) {
      Line<V> row = a.vectors.row(i);
      const Reals scale = unit_scale(largest_lane(lanes::largest_part(row)));
      lanes::multiply(row, scale);
      det.exponent = det.exponent - scale_exponent(scale);
    }
    factors_.factor();
    const Line<S> diagonal = a.numbers().diagonal();
    for (int k = 0; k < diagonal.size; ++k) {
      const T pivot = planar(V(diagonal[k]));
      det = det * Product::of(factors_.pivots[k] == k ? pivot : -pivot);
    }
    if (!any(lanes::has_non_finite(det.mantissa))) return kInfoSuccess;
    det.mantissa = lanes::zero<T>();
    return first_zero(diagonal) ? kInfoSuccess : kInfoOverflow;
  }

  const DetTask<S, R>& task_;
  Factors<S> factors_;
};

}  // namespace ladnn::cpu::LADNN_ISA
