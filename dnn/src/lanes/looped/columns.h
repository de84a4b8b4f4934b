// Takes any number of right-hand sides through a scratch array of fixed size.
#pragma once

#include "lanes/looped/grid.h"

namespace ladnn::lanes {

template <class T>
class ColumnChunks {
  using V = Real<T>;

 public:
  static constexpr int kWidth = 16;

  template <class S>
  ColumnChunks(WorkspaceBundle& bundle, const Columns<S>& columns)
      : x_(Grid<T>::take(bundle,
                         columns.in.rows > columns.out.rows ? columns.in.rows : columns.out.rows,
                         columns.out.cols < kWidth ? columns.out.cols : kWidth)) {}

  /// Calls `transform(x)` on each chunk, which has the rows of the taller of input and output. If
  /// the columns are those of the identity, row i has its 1 in column `one_in(i)`. `status` is that
  /// of the other inputs; the result is the matrix's.
  template <class Lane, class S, class OneIn, class Transform>
  Status<V> run(Lane& lane, const Columns<S>& columns, Status<V> status, OneIn one_in,
                Transform transform) const {
    const int64_t count = lane.own_columns(columns.out.cols);
    V taint_in(0), taint_out(0);
    for (int64_t first = 0; first < count; first += kWidth) {
      const Grid<T> x = x_.leading(x_.rows, count - first < kWidth ? count - first : kWidth);
      // A screen is fastest along the longer side.
      const auto taint_of = [&](int64_t rows) {
        const Grid<T> used = x.leading(static_cast<int>(rows), x.cols);
        return taint(x.cols < 4 ? used.transposed() : used);
      };
      if (columns.identity) {
        set_ones(x, lane.first_own_column(columns.out.cols) + constant<V>(first), one_in);
      } else {
        lane.load_columns(columns.in, first, x);
        taint_in = taint_in + taint_of(columns.in.rows);
      }
      transform(x);
      taint_out = taint_out + taint_of(columns.out.rows);
      lane.store_columns(columns.out, first, x);
    }
    status.code = select(has_non_finite(taint_in), constant<V>(kInfoNonFinite), status.code);
    status.report(has_non_finite(taint_out), kInfoOverflow);
    status = lane.gather_columns(status);
    lane.poison_if(status.failed(), columns.out);
    return status;
  }

 private:
  Grid<T> x_;
};

}  // namespace ladnn::lanes
