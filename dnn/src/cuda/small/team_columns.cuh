// Right-hand sides of any number. A team takes them N at a time, a column for each thread. When
// there are many and the batch is small, several teams share a matrix, a slab of columns each.
#pragma once

#include "cuda/launch.cuh"
#include "cuda/small/team_io.cuh"

namespace ladnn::cuda {

/// Has the first column on its way while the matrix loads.
template <class T, int N>
LADNN_DEVICE void prefetch_column(const Team<N>& team, const Columns<T>& columns) {
  if (team.lane >= columns.in.rows || Stored<const T>(columns.in).is_half()) return;
  prefetch(columns.in.at(team.index) + team.lane * columns.in.row_stride);
}

/// Applies `transform` to each column of the team's slab, and returns the status that this adds.
/// Row i is read from row `in_rows[i]`, and written to row `out_rows[i]`.
template <class T, int N, class InRows, class OutRows, class Transform>
LADNN_DEVICE int32_t transform_columns(const Team<N>& team, const Columns<T>& columns,
                                       const InRows& in_rows, const OutRows& out_rows,
                                       Transform transform) {
  bool bad_input = false, overflow = false;
  const int64_t step = int64_t{N} * team.slabs;
  LADNN_NO_UNROLL
  for (int64_t round = 0; round < columns.out.cols; round += step) {
    const int64_t first = round + team.slab * N;
    T x[N];
    if (columns.identity) {
      const int own = team.lane < columns.out.cols ? team.lane : -1;
      LADNN_UNROLL
      for (int i = 0; i < N; ++i) x[i] = lanes::constant<T>(in_rows[i] == own);
    } else {
      load_column(team, window(team, columns.in, first), x, nullptr, {}, in_rows);
      bad_input |= lanes::has_non_finite(x);
    }
    transform(x);
    overflow |= lanes::has_non_finite(x);
    store_column(team, window(team, columns.out, first), x, nullptr, out_rows);
  }
  const int32_t result = team.any(overflow) ? kInfoOverflow : kInfoSuccess;
  return team.any(bad_input) ? kInfoNonFinite : result;
}

/// Threads `rank` of `count` overwrite matrix `index` with NaN.
template <class T>
LADNN_DEVICE void poison_matrix(const Matrices<T>& out, int index, int64_t rank, int64_t count) {
  T* matrix = out.at(index);  // an output, so it has no gaps in either order
  LADNN_NO_UNROLL
  for (int64_t i = rank; i < out.rows * out.cols; i += count)
    Stored<T>(out).store(matrix + i, lanes::not_a_number<T>());
}

/// A failure may show only in the last column, so results are stored first and withdrawn here.
template <class T, int N>
LADNN_DEVICE int32_t settle_columns(const Team<N>& team, const Columns<T>& columns,
                                    int32_t status) {
  sync_warp();
  if (status && team.is_live && team.slabs == 1)
    poison_matrix(columns.out, team.index, team.lane, N);
  return status;
}

inline constexpr int kSettleThreads = 128;

/// The same for matrices that several teams shared: a block for each slab.
template <class T>
__global__ void settle_slabs(const __grid_constant__ Matrices<T> out, const int32_t* statuses,
                             int slabs, int32_t* info) {
  const int index = block_index() / slabs, slab = block_index() % slabs;
  int32_t status = kInfoSuccess;
  for (int i = thread_index() % kWarpSize; i < slabs; i += kWarpSize) {
    status = graver(status, statuses[index * slabs + i]);
  }
  status = reduce(status, [](int32_t a, int32_t b) { return graver(a, b); });
  const int rank = slab * kSettleThreads + thread_index();
  if (status) poison_matrix(out, index, rank, int64_t{slabs} * kSettleThreads);
  if (info && rank == 0) info[index] = status;
}

}  // namespace ladnn::cuda
