// Substitution on a column in one thread's registers, with the triangles in shared memory.
#pragma once

#include "cuda/small/team.cuh"

namespace ladnn::cuda {

template <class T, int N, class Divisor = lanes::Divisor<T>>
struct ColumnSweep {
  /// Rows of the triangles of an n x n matrix, padded with zeros.
  const Tile<T, N>& tile;
  int n;
  Triangle lower, upper;
  const Divisor *lower_diagonal, *upper_diagonal;

  LADNN_DEVICE void solve(T (&x)[N]) const {
    if constexpr (lanes::kIsComplex<T> && N >= 32) {
      sweep_column_in_loop(x);
    } else {
      sweep_column<false>(lower, lower_diagonal, x);
      sweep_column<true>(upper, upper_diagonal, x);
    }
  }

 private:
  template <bool Upper>
  LADNN_DEVICE void sweep_column(Triangle triangle, const Divisor* diagonal, T (&x)[N]) const {
    if (triangle == Triangle::Absent) return;
    LADNN_UNROLL
    for (int group = 0; group < N; group += 4) {
      if ((Upper ? N - 4 - group : group) >= n) continue;
      LADNN_UNROLL
      for (int step = group; step < group + 4; ++step) {
        const int i = Upper ? N - 1 - step : step;
        tile[i].template visit<Upper>(Upper ? i + 1 : 0, Upper ? N : i, [&](int j, T entry) {
          x[i] = lanes::mul_add(-entry, x[j], x[i]);
        });
        if (triangle == Triangle::Stored) x[i] = diagonal[i].divide(x[i]);
      }
    }
  }

  // Unrolled, these sweeps would outgrow the instruction cache. Each round solves a group of rows.
  LADNN_DEVICE void sweep_column_in_loop(T (&x)[N]) const {
    constexpr int kGroup = 4;
    const int groups = (n + kGroup - 1) / kGroup;
    const int end = upper == Triangle::Absent ? groups : 2 * groups;
    LADNN_NO_UNROLL
    for (int round = lower == Triangle::Absent ? groups : 0; round < end; ++round) {
      const bool backward = round >= groups;
      const int top = kGroup * (backward ? 2 * groups - 1 - round : round);
      const auto entry = [&](int i, int col) {
        return tile[top + i].packs[col / kPackSize<T>].items[col % kPackSize<T>];
      };
      T y[kGroup] = {};
      LADNN_UNROLL
      for (int left = 0; left < N; left += kGroup) {
        if (left == top) {
          LADNN_UNROLL
          for (int i = 0; i < kGroup; ++i) y[i] = y[i] + x[left + i];
        } else if (backward ? left > top && left < n : left < top) {
          LADNN_UNROLL
          for (int e = 0; e < kGroup * kGroup; ++e) {
            const int i = e % kGroup, col = left + e / kGroup;
            y[i] = lanes::mul_add(-entry(i, col), x[col], y[i]);
          }
        }
      }
      if (backward) {
        solve_group<true>(upper, upper_diagonal, top, y);
      } else {
        solve_group<false>(lower, lower_diagonal, top, y);
      }
      LADNN_UNROLL
      for (int i = 0; i < N; ++i) {
        if (i - i % kGroup == top) x[i] = y[i % kGroup];
      }
    }
  }

  template <bool Upper, int Size>
  LADNN_DEVICE void solve_group(Triangle triangle, const Divisor* diagonal, int top,
                                T (&y)[Size]) const {
    LADNN_UNROLL
    for (int step = 0; step < Size; ++step) {
      const int i = Upper ? Size - 1 - step : step;
      LADNN_UNROLL
      for (int j = 0; j < Size; ++j) {
        if (Upper ? j > i : j < i) y[i] = lanes::mul_add(-tile[top + i][top + j], y[j], y[i]);
      }
      if (triangle == Triangle::Stored) y[i] = diagonal[top + i].divide(y[i]);
    }
  }
};

}  // namespace ladnn::cuda
