// Forward and back substitution in a team, with the factors in shared memory. For a few right-hand
// sides each thread holds a row and the unknowns go round; for more, each thread holds a column.
#pragma once

#include "cuda/small/column_sweep.cuh"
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
    const ColumnSweep<T, N> sweep{factors.tile,          n, lower, upper, factors.lower_diagonal,
                                  factors.upper_diagonal};
    return transform_columns(team, columns, factors.in_rows, out_rows,
                             [&](T(&x)[N]) { sweep.solve(x); });
  }

 private:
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
    const StoredWindow<const T> in = window(team, columns.in);
    const StoredWindow<T> out = window(team, columns.out);
    const int in_row = factors.in_rows[team.lane];
    int32_t status = kInfoSuccess;
    LADNN_NO_UNROLL
    for (int c = 0; c < in.shape.cols; ++c) {
      T x = team.lane < n ? load_at(in, in_row, c) : lanes::zero<T>();
      status = graver(status, team.screen(x, kInfoNonFinite));
      x = sweep_rows<false>(lower, factors.lower_diagonal, x);
      x = sweep_rows<true>(upper, factors.upper_diagonal, x);
      status = graver(status, team.screen(x, kInfoOverflow));
      if (team.lane < n) store_at(team, out, out_row, c, x);
    }
    return status;
  }
};

}  // namespace ladnn::cuda
