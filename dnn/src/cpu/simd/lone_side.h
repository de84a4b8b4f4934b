// Substitution with a single right-hand side, whose entries lie along the vectors. The matrix is
// read once, where it lies, a square of vectors at a time.
#pragma once

#include "cpu/simd/sheet.h"

namespace ladnn::cpu::LADNN_ISA {

/// As `lanes::substitute_forward`, from the last row up if `Upper`.
template <class S, bool Upper>
class LoneSide {
  using V = Packed<S>;
  static constexpr int kWidth = V::kWidth;
  using Square = V[kWidth];

 public:
  LADNN_STEP static void substitute(const Grid<S>& a, Triangle triangle, V* x, bool conjugate) {
    const LoneSide side(a, x, conjugate);
    const int count = Sheet<S>::vectors_for(a.rows);
    // Several chains of sums hide each other's latency, but too many rows evict one another.
    const int together = a.col_step == 1 ? std::max(2, 16 / kWidth) : count;
    for (int first = 0; first < count; first += together) {
      const int end = std::min(first + together, count);
      for (int j = 0; j < end; ++j) {
        if (j >= first) side.finish(in_order(j, count), triangle == Triangle::Stored);
        for (int i = std::max(first, j + 1); i < end; ++i) {
          side.subtract(in_order(i, count), in_order(j, count));
        }
      }
    }
  }

 private:
  LoneSide(Grid<S> a, V* x, bool conjugate)
      : a_(a),
        x_(x),
        conjugate_(conjugate),
        whole_(a.col_step == 1 || a.row_step == 1 ? a.rows / kWidth : 0) {}

  static constexpr int in_order(int step, int count) { return Upper ? count - 1 - step : step; }
  int size_of(int vector) const { return std::min(kWidth, a_.rows - vector * kWidth); }
  S* entries(int vector) const { return reinterpret_cast<S*>(x_ + vector); }

  LADNN_STEP static void read_edge(const Grid<S>& a, Square& columns) {
    const Grid<S> lines = a.col_step == 1 ? a : a.transposed();
    for (int k = 0; k < kWidth; ++k) {
      columns[k] =
          k < lines.rows ? read(&lines(k, 0), lines.col_step, lines.cols) : lanes::zero<V>();
    }
    if (a.col_step == 1) copy_transposed(columns, 1, columns, 1);
  }

  // Calls `use(k, column)` for each column of a square, in the order of the substitution.
  template <class Use>
  void for_columns(int i, int j, Use use) const {
    const Grid<S> a = a_.from(i * kWidth, j * kWidth);
    const auto visit = [&](const Square& columns, int count) {
      LADNN_UNROLL
      for (int step = 0; step < kWidth; ++step) {
        const int k = in_order(step, kWidth);
        if (k < count) use(k, conj_if(conjugate_, columns[k]));
      }
    };
    if (__builtin_expect(std::max(i, j) >= whole_, 0)) {
      Square columns;
      read_edge(a.leading(size_of(i), size_of(j)), columns);
      return visit(columns, size_of(j));
    }
    Square lines;
    const ptrdiff_t step = a.col_step == 1 ? a.row_step : a.col_step;
    LADNN_UNROLL
    for (int k = 0; k < kWidth; ++k) lines[k] = read(a.data + k * step, 1, kWidth);
    if (a.col_step == 1) transpose_square(lines);
    visit(lines, kWidth);
  }

  void subtract(int i, int j) const {
    V sum = x_[i];
    for_columns(i, j, [&](int k, V column) { sum = fnma(V(entries(j)[k]), column, sum); });
    x_[i] = sum;
  }

  // The other triangle spoils only the lanes that are already stored.
  void finish(int j, bool divides) const {
    const Line<S> diagonal = a_.diagonal().from(j * kWidth);
    const lanes::Divisor<V> divisors(
        conj_if(conjugate_, read(diagonal.data, diagonal.step, diagonal.size)));
    V sum = x_[j];
    for_columns(j, j, [&](int k, V column) {
      const S solved = entries(j)[k] = entry(divides ? divisors.divide(sum) : sum, k);
      sum = fnma(V(solved), column, sum);
    });
  }

  Grid<S> a_;
  V* x_;
  bool conjugate_;
  // The squares along each side that can be read as whole vectors.
  int whole_;
};

}  // namespace ladnn::cpu::LADNN_ISA
