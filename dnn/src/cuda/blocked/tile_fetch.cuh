// Brings a warp's rectangle of fixed size into shared memory, padded with zeros.
#pragma once

#include <algorithm>

#include "cuda/blocked/transfer.cuh"

namespace ladnn::cuda::blocked {

/// Starts to copy `count` rows of `from`, as they are stored, into `Lines` lines of `Length`.
/// Entry i of a line goes to `place(line, i)`. Line `first + step`, where `step` is a constant,
/// starts at offset `source(first, step, row stride)`.
template <int Lines, int Length, class T, class Place, class Source>
LADNN_DEVICE void fetch_rows(Window<const T> from, int count, Place place, Source source) {
  const auto in_pieces = [&]<class Piece>(Piece /*type*/) {
    constexpr int kItemBytes = sizeof(T), kItems = sizeof(Piece) / kItemBytes,
                  kAcross = Length / kItems;
    const int first = lane_index() / kAcross, i = lane_index() % kAcross * kItems;
    const int bytes = i < from.cols ? smaller(from.cols - i, kItems) * kItemBytes : 0;
    const T* column = from.data + i * from.col_stride;
    LADNN_UNROLL
    for (int step = 0; step < Lines; step += kWarpSize / kAcross) {
      const T* entry = column + source(first, step, from.row_stride);
      copy_bytes_async(reinterpret_cast<Piece*>(place(first + step, i)),
                       reinterpret_cast<const Piece*>(entry), step < count - first ? bytes : 0);
    }
  };
  if (kPackSize<T> == 1 || !is_aligned(from)) return in_pieces(T{});
  in_pieces(Pack<T>{});
}

/// The same for the top left corner of `from`, in either order.
template <int Lines, int Length, class T, class Place>
LADNN_DEVICE void fetch_corner(Window<const T> from, Place place) {
  if (!from.is_column_major()) {
    return fetch_rows<Lines, Length>(
        from, from.rows, place,
        [](int first, int step, int64_t stride) { return first * stride + step * stride; });
  }
  // Lanes take a short run of each of several columns, which spreads them over the banks.
  constexpr int kRun = std::min(Lines, 16), kAcross = kWarpSize / kRun;
  const int col = lane_index() / kRun;
  LADNN_NO_UNROLL
  for (int line = lane_index() % kRun; line < Lines; line += kRun) {
    const int wanted = line < from.rows ? from.cols - col : 0;
    const T* entry = from.data + (line * from.row_stride + col * from.col_stride);
    LADNN_UNROLL
    for (int j = 0; j < Length; j += kAcross, entry += kAcross * from.col_stride) {
      copy_async(place(line, col) + j, entry, j < wanted);
    }
  }
}

}  // namespace ladnn::cuda::blocked
