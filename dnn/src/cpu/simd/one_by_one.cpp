// Defines `LoneKernel` for this instruction set: the operators on a `Sheet`. Each takes its scratch
// in its constructor, and `run(index)` writes one matrix's outputs and returns its `info`.
#include "cpu/simd/lane.h"
#include "cpu/simd/lone_side.h"
#include "lanes/looped/reflectors.h"
#include "lanes/lu.h"

namespace ladnn::cpu {
namespace LADNN_ISA {

template <class Task>
class Lone;

/// Larger matrices are factored so many rows at a time, to keep the products within the cache.
inline constexpr int kBlock = 128;

template <class S>
int32_t withdraw(int32_t info, int64_t index, const Matrices<S>& output) {
  using R = RealPart<S>;
  R* matrix = reinterpret_cast<R*>(output.at(index));
  for (int64_t i = 0; i < output.rows * output.cols * kParts<S>; ++i) matrix[i] = lanes::kNaN<R>;
  return info;
}

/// 1-based, or 0 if there is none.
template <class S>
int32_t first_zero(Line<S> x) {
  for (int k = 0; k < x.size; ++k) {
    if (x[k] == S{}) return k + 1;
  }
  return 0;
}

/// A matrix where it lies, which must only be read.
template <class S>
Grid<S> grid_of(const Matrices<const S>& view, int64_t index) {
  return {const_cast<S*>(view.at(index)), static_cast<int>(view.rows), static_cast<int>(view.cols),
          view.row_stride, view.col_stride};
}

/// A slow screen, for after a failure.
template <class S>
LADNN_STEP bool is_finite(const Grid<S>& a, Part part = {}) {
  for (int i = 0; i < a.rows; ++i) {
    const Line<S> row = lanes::row_of_part(a, i, part);
    for (int j = 0; j < row.size; ++j) {
      if (!__builtin_isfinite(std::real(row[j])) || !__builtin_isfinite(std::imag(row[j])))
        return false;
    }
  }
  return true;
}

template <class S>
void set_identity(const Sheet<S>& x, int first_row = 0) {
  for (int i = 0; i < x.rows(); ++i) lanes::fill(x.vectors.row(i), x.zero());
  lanes::fill(x.numbers().from(first_row, 0).diagonal(), S(1));
}

/// Puts each entry of `x` into all of a vector of `room`.
template <class S>
Line<Packed<S>> broadcast(Line<S> x, Line<Packed<S>> room, bool conjugate = false) {
  for (int i = 0; i < x.size; ++i) room.data[i] = conj_if(conjugate, Packed<S>(x[i]));
  return room.leading(x.size);
}

/// The sheet holds the transposed factor, so that a column is a row of vectors.
template <class S>
class Lone<CholeskyTask<S>> {
  using V = Packed<S>;
  using Reals = lanes::Real<V>;

 public:
  Lone(const CholeskyTask<S>& task, WorkspaceBundle& bundle)
      : task_(task), u_(Sheet<S>::take(bundle, task.src.rows, task.src.rows)) {}

  int32_t run(int64_t index) const {
    if (!load(index) && !is_finite_if_hermitian()) {
      return withdraw(kInfoNonFinite, index, task_.dst);
    }
    if (const int32_t info = factor()) return withdraw(info, index, task_.dst);
    if (task_.dst.col_stride == 1) {
      u_.mirror(/*upwards=*/false);
      u_.store(task_.dst, index, Part::lower());
    } else {
      u_.store(task_.dst.transposed(), index, Part::upper());
    }
    return kInfoSuccess;
  }

 private:
  bool load(int64_t index) const {
    if (task_.src.row_stride == 1) return u_.load(task_.src.transposed(), index, Part::upper());
    const bool finite = u_.load(task_.src, index, Part::lower());
    u_.mirror(/*upwards=*/true);
    return finite;
  }

  // The imaginary parts of the diagonal never reach a result.
  bool is_finite_if_hermitian() const {
    lanes::for_each(u_.numbers().diagonal(), [](S& x) { x = std::real(x); });
    return is_finite(u_.numbers(), Part::upper());
  }

  // From the block of rows at `base`. Near the diagonal, a strip of columns needs only its top.
  void subtract_earlier_blocks(int base) const {
    const Grid<V> u = u_.vectors;
    const Grid<S> l = u_.numbers().transposed();
    const int end = std::min(base + kBlock, u.rows);
    for (int top = 0; top < base; top += kBlock) {
      for (int v = base / V::kWidth; v < u.cols; v += 3) {
        const int width = std::min(3, u.cols - v), bottom = std::min((v + width) * V::kWidth, end);
        subtract_product(u.from(base, v).leading(bottom - base, width), l.from(base, top),
                         u.from(top, v).leading(kBlock, width), /*conjugate=*/true);
      }
    }
  }

  int32_t factor() const {
    const Grid<S> l = u_.numbers().transposed();
    int32_t info = 0;
    for_tiles<std::min(kBand<S>, V::kWidth)>(l.rows, [&]<int Height>(int first, Tile<Height>) {
      if (info) return;
      const Grid<V> u = u_.vectors.from(0, first / V::kWidth);
      const int base = first / kBlock * kBlock;
      if (first == base && base > 0) subtract_earlier_blocks(base);
      const Grid<V> band = u.from(first, 0).leading(Height, u.cols);
      subtract_product(band, l.from(first, base), u.from(base, 0).leading(first - base, u.cols),
                       /*conjugate=*/true);
      const Grid<S> corner = l.from(first, first);
      Reals inverses[Height];
      RealPart<S> roots[Height];
      substitute_tile<Height>(corner, /*conjugate=*/true, band.column(0), [&](int k, V row) {
        const auto minor = std::real(entry(row, first % V::kWidth + k));
        if (!(minor > 0) && !info) info = first + k + 1;
        const lanes::Root<Reals> root{Reals(minor)};
        roots[k] = root.value.raw[0];
        return row * (inverses[k] = root.inverse);
      });
      for (int j = 1; j < band.cols; ++j) {
        substitute_tile<Height>(corner, /*conjugate=*/true, band.column(j),
                                [&](int k, V x) { return x * inverses[k]; });
      }
      for (int k = 0; k < Height; ++k) corner(k, k) = roots[k];
    });
    return info;
  }

  const CholeskyTask<S>& task_;
  Sheet<S> u_;
};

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

/// As `lanes::ColumnChunks`.
template <class S>
class Chunks {
  static constexpr int64_t kMostColumns = 6 * Packed<S>::kWidth;

 public:
  /// If `transposed`, each of the few columns is a row of the sheet.
  Chunks(WorkspaceBundle& bundle, const Columns<S>& columns, bool transposed = false)
      : columns_(columns),
        transposed_(transposed),
        x_(Sheet<S>::take(
            bundle, transposed ? columns.out.cols : columns.out.rows,
            transposed ? columns.out.rows : std::min(columns.out.cols, int64_t{kMostColumns}))) {}

  int most_vectors() const { return x_.vectors.cols; }

  /// `info` is that of the other inputs.
  template <class Transform>
  int32_t run(int64_t index, int32_t info, Transform transform) const {
    const int64_t all = transposed_ ? x_.cols : columns_.out.cols;
    for (int64_t first = 0; first < all; first += x_.cols) {
      const Sheet<S> x = x_.first_columns(all - first < x_.cols ? all - first : x_.cols);
      if (columns_.identity) {
        set_identity(x, static_cast<int>(first));
      } else if (!(transposed_ ? x.load(columns_.in.transposed(), index)
                               : x.load(columns_.in, index, {}, first))) {
        info = kInfoNonFinite;
      }
      if (info) continue;
      transform(x);
      if (!x.is_finite()) info = kInfoOverflow;
      transposed_ ? x.store(columns_.out.transposed(), index)
                  : x.store(columns_.out, index, {}, first);
    }
    return info ? withdraw(info, index, columns_.out) : info;
  }

 private:
  const Columns<S>& columns_;
  bool transposed_;
  Sheet<S> x_;
};

/// The steps of a solve on a sheet of `Chunks`.
template <class S>
struct Sides {
  Sheet<S> x;
  bool transposed;

  /// Whether the columns would leave most of each vector idle.
  static bool are_few(const Columns<S>& columns) {
    return columns.out.cols <= (Packed<S>::kWidth + 3) / 4;
  }

  void swap_rows(int first, int second) const {
    if (!transposed) return x.swap_rows(first, second);
    const Grid<S> sides = x.numbers();
    for (int j = 0; j < sides.rows; ++j) std::swap(sides(j, first), sides(j, second));
  }

  template <bool Upper>
  void solve(Grid<S> a, Triangle triangle, bool conjugate = false) const {
    if (triangle == Triangle::Absent) return;
    if (!transposed) {
      return substitute(Upper ? a.reversed() : a, triangle,
                        Upper ? x.vectors.upside_down() : x.vectors, conjugate);
    }
    for (int j = 0; j < x.rows(); ++j)
      LoneSide<S, Upper>::substitute(a, triangle, &x.vectors(j, 0), conjugate);
  }
};

template <class S>
class Lone<SolveTask<S>> {
 public:
  Lone(const SolveTask<S>& task, WorkspaceBundle& bundle)
      : task_(task),
        factors_(bundle, task.src.rows, task.src.rows),
        chunks_(bundle, task.columns, Sides<S>::are_few(task.columns)) {}

  int32_t run(int64_t index) {
    if (const S* src = task_.src.at(index); std::exchange(factored_, src) != src) {
      info_ = factor(index);
    }
    const Grid<S> a = factors_.lu.numbers();
    return chunks_.run(index, info_, [&](const Sheet<S>& x) {
      const Sides<S> sides{x, Sides<S>::are_few(task_.columns)};
      for (int k = 0; k < a.rows; ++k) sides.swap_rows(k, factors_.pivots[k]);
      sides.template solve<false>(a, Triangle::Unit);
      sides.template solve<true>(a, Triangle::Stored);
    });
  }

 private:
  int32_t factor(int64_t index) const {
    if (!factors_.lu.load(task_.src, index)) return kInfoNonFinite;
    factors_.factor();
    if (const int32_t info = first_zero(factors_.lu.numbers().diagonal())) return info;
    return factors_.lu.is_finite() ? kInfoSuccess : kInfoOverflow;
  }

  const SolveTask<S>& task_;
  Factors<S> factors_;
  Chunks<S> chunks_;
  const S* factored_ = nullptr;
  int32_t info_ = 0;
};

/// The factors are read where they lie. NaN or Inf among them always reaches the result, so they
/// are screened only after a failure.
template <class S>
class Lone<SubstitutionTask<S>> {
 public:
  Lone(const SubstitutionTask<S>& task, WorkspaceBundle& bundle)
      : task_(task), chunks_(bundle, task.columns, Sides<S>::are_few(task.columns)) {}

  int32_t run(int64_t index) const {
    const Grid<S> a = grid_of(task_.src, index);
    const bool conjugate = task_.src.conjugate, mirrored = task_.mirrored;
    const Line<const int32_t> pivots{task_.pivots.at(index), static_cast<int>(task_.pivots.cols),
                                     task_.pivots.col_stride};
    const int32_t info = chunks_.run(index, check(a, pivots), [&](const Sheet<S>& x) {
      const Sides<S> sides{x, Sides<S>::are_few(task_.columns)};
      for (int k = 0; !task_.swaps_last && k < pivots.size; ++k) sides.swap_rows(k, pivots[k] - 1);
      sides.template solve<false>(a, task_.lower, conjugate);
      sides.template solve<true>(mirrored ? a.transposed() : a, task_.upper, conjugate != mirrored);
      for (int k = pivots.size - 1; task_.swaps_last && k >= 0; --k)
        sides.swap_rows(k, pivots[k] - 1);
    });
    const bool unproven = info || task_.columns.out.cols == 0;
    return unproven && !is_finite(a, task_.part()) ? kInfoNonFinite : info;
  }

 private:
  int32_t check(Grid<S> a, Line<const int32_t> pivots) const {
    for (int k = 0; k < pivots.size; ++k) {
      if (pivots[k] < 1 || pivots[k] > pivots.size) return kInfoBadPivot;
    }
    return task_.has_diagonal() ? first_zero(a.diagonal()) : kInfoSuccess;
  }

  const SubstitutionTask<S>& task_;
  Chunks<S> chunks_;
};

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

}  // namespace LADNN_ISA

template <class Isa, class Task>
[[gnu::flatten]] size_t LoneKernel<Isa, Task>::scratch_in_bytes(const Task& task) {
  WorkspaceBundle bundle;
  [[maybe_unused]] const LADNN_ISA::Lone<Task> algorithm(task, bundle);
  return bundle.size_in_bytes();
}

template <class Isa, class Task>
[[gnu::flatten]] void LoneKernel<Isa, Task>::run(const Task& task, const Job& job) {
  WorkspaceBundle bundle(job.scratch);
  LADNN_ISA::Lone<Task> algorithm(task, bundle);
  for (int64_t index = job.first; index < job.end; ++index) {
    const int32_t info = algorithm.run(index);
    if (job.info) job.info[job.order.offset(index)] = info;
  }
}

#define LADNN_LONE_KERNELS(Opr)                                                 \
  template struct LoneKernel<LADNN_ISA::Isa, TaskOf<Opr, float>>;               \
  template struct LoneKernel<LADNN_ISA::Isa, TaskOf<Opr, double>>;              \
  template struct LoneKernel<LADNN_ISA::Isa, TaskOf<Opr, std::complex<float>>>; \
  template struct LoneKernel<LADNN_ISA::Isa, TaskOf<Opr, std::complex<double>>>

LADNN_LONE_KERNELS(Cholesky);
LADNN_LONE_KERNELS(LU);
LADNN_LONE_KERNELS(Det);
LADNN_LONE_KERNELS(Solve);
LADNN_LONE_KERNELS(TriangularSolve);
LADNN_LONE_KERNELS(QR);
LADNN_LONE_KERNELS(HouseholderApply);

}  // namespace ladnn::cpu
