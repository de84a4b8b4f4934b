// Forward and back substitution in a team, with the factors in shared memory. For a few right-hand
// sides each thread holds a row and the unknowns go round; for more, each thread holds a column.
#pragma once

#include "cuda/small/team_columns.cuh"

namespace ladnn::cuda {

template <class T, int N>
struct Factors {
  /// Rows of the lower and upper triangles together, padded with zeros.
  Tile<T, N> tile;
  lanes::Divisor<T> lower_diagonal[N], upper_diagonal[N];
  /// The right-hand side's row that goes with each row of the factors, and the solution's.
  int in_rows[N], out_rows[N];
};

template <class T, int N>
struct Substitution {
  static constexpr int kFewColumns = N < 32 ? 2 : 4;

  const Team<N>& team;
  const Factors<T, N>& factors;
  int n;
  Triangle lower, upper;

  /// Returns the status that the right-hand sides and the solution add.
  template <class OutRows>
  LADNN_DEVICE int32_t solve(const Columns<T>& columns, const OutRows& out_rows) const {
    if (columns.out.cols <= kFewColumns && !columns.identity)
      return solve_by_rows(columns, out_rows[team.lane]);
    return transform_columns(team, columns, factors.in_rows, out_rows, [&](T(&x)[N]) {
      if constexpr (lanes::kIsComplex<T> && N == 32) {
        sweep_column_in_loop(x);
      } else {
        sweep_column<false>(lower, factors.lower_diagonal, x);
        sweep_column<true>(upper, factors.upper_diagonal, x);
      }
    });
  }

 private:
  template <bool Upper>
  LADNN_DEVICE void sweep_column(Triangle triangle, const lanes::Divisor<T>* diagonal,
                                 T (&x)[N]) const {
    if (triangle == Triangle::Absent) return;
    LADNN_UNROLL
    for (int group = 0; group < N; group += 4) {
      if ((Upper ? N - 4 - group : group) >= n) continue;
      LADNN_UNROLL
      for (int step = group; step < group + 4; ++step) {
        const int i = Upper ? N - 1 - step : step;
        factors.tile[i].template visit<Upper>(
            Upper ? i + 1 : 0, Upper ? N : i,
            [&](int j, T entry) { x[i] = lanes::mul_add(-entry, x[j], x[i]); });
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
        return factors.tile[top + i].packs[col / kPackSize<T>].items[col % kPackSize<T>];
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
        solve_group<true>(upper, factors.upper_diagonal, top, y);
      } else {
        solve_group<false>(lower, factors.lower_diagonal, top, y);
      }
      LADNN_UNROLL
      for (int i = 0; i < N; ++i) {
        if (i - i % kGroup == top) x[i] = y[i % kGroup];
      }
    }
  }

  template <bool Upper, int Size>
  LADNN_DEVICE void solve_group(Triangle triangle, const lanes::Divisor<T>* diagonal, int top,
                                T (&y)[Size]) const {
    LADNN_UNROLL
    for (int step = 0; step < Size; ++step) {
      const int i = Upper ? Size - 1 - step : step;
      LADNN_UNROLL
      for (int j = 0; j < Size; ++j) {
        if (Upper ? j > i : j < i)
          y[i] = lanes::mul_add(-factors.tile[top + i][top + j], y[j], y[i]);
      }
      if (triangle == Triangle::Stored) y[i] = diagonal[top + i].divide(y[i]);
    }
  }

  template <bool Upper>
  LADNN_DEVICE T sweep_rows(Triangle triangle, const lanes::Divisor<T>* diagonal, T x) const {
    if (triangle == Triangle::Absent) return x;
    const bool divides = triangle == Triangle::Stored;
    const lanes::Divisor<T> own = divides ? diagonal[team.lane] : lanes::Divisor<T>{};
    factors.tile[team.lane].template visit<Upper>(
        Upper ? 1 : 0, Upper ? N : N - 1, [&](int k, T entry) {
          const T known = team.from(k, divides ? own.divide(x) : x);
          if (Upper ? team.lane < k : team.lane > k) x = lanes::mul_add(-entry, known, x);
        });
    return divides ? own.divide(x) : x;
  }

  LADNN_DEVICE int32_t solve_by_rows(const Columns<T>& columns, int out_row) const {
    const Window<const T> in = window(team, columns.in);
    const Window<T> out = window(team, columns.out);
    const int in_row = factors.in_rows[team.lane];
    int32_t status = kInfoSuccess;
    LADNN_NO_UNROLL
    for (int c = 0; c < in.cols; ++c) {
      T x = lanes::zero<T>();
      if (team.lane < n)
        x = lanes::conj_if(in.conjugate, in.data[in_row * in.row_stride + c * in.col_stride]);
      status = graver(status, team.screen(x, kInfoNonFinite));
      x = sweep_rows<false>(lower, factors.lower_diagonal, x);
      x = sweep_rows<true>(upper, factors.upper_diagonal, x);
      status = graver(status, team.screen(x, kInfoOverflow));
      if (team.lane < n && c < out.cols) {
        out.data[out_row * out.row_stride + c * out.col_stride] = lanes::conj_if(out.conjugate, x);
      }
    }
    return status;
  }
};

}  // namespace ladnn::cuda
