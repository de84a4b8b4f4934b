// Cholesky of one matrix at a time.
#pragma once

#include "cpu/simd/lone/common.h"

namespace ladnn::cpu::LADNN_ISA {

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

}  // namespace ladnn::cpu::LADNN_ISA
