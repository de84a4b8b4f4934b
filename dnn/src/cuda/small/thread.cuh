// A thread for each matrix of up to 4 x 4, running the algorithms of `lanes`.
#pragma once

#include "cuda/launch.cuh"
#include "cuda/small/stored.cuh"
#include "cuda/small/thread_run.cuh"
#include "lanes/functions.h"
#include "lanes/generalized_eigh.h"

namespace ladnn::cuda {

/// The `Lane` of a CUDA thread. When the warp's matrices fill one run of memory, they move through
/// shared memory so that global accesses coalesce.
template <class T, int N>
class ThreadLane {
 public:
  template <class S>
  using Value = S;
  static constexpr int kThreads = 128;
  static constexpr int kStageBytes = sizeof(T) * 4 * ((kWarpSize * N * N * 9 / 8 + 4) / 4);

  LADNN_DEVICE ThreadLane(int count, const HalfResults& halves)
      : halves_(halves),
        lane_(thread_index() % kWarpSize),
        first_(block_index() * kThreads + thread_index() - lane_),
        live_(count - first_ < kWarpSize ? count - first_ : kWarpSize),
        slot_(lane_ < live_ ? lane_ : live_ - 1) {}

  LADNN_DEVICE bool warp_has_work() const { return live_ > 0; }
  LADNN_DEVICE bool is_live() const { return lane_ < live_; }
  LADNN_DEVICE int index() const { return first_ + slot_; }

  template <class S, class Values>
  LADNN_DEVICE void load(const Matrices<const S>& src, Values& values) const {
    using Element = std::remove_all_extents_t<Values>;
    lanes::for_each(values, [](Element& x) { x = lanes::zero<Element>(); });
    if constexpr (kMayBeHalf<S>) {
      if (src.storage != Storage::Native) {
        read(halves(src), values, [](uint16_t half) { return parked(half); });
        return widen_parked({src.storage}, values);
      }
    }
    read(src, values, [&](S x) { return lanes::conj_if(src.conjugate, static_cast<Element>(x)); });
  }

  template <class S, class Values>
  LADNN_DEVICE void store(const Matrices<S>& dst, const Values& values) {
    if constexpr (kMayBeHalf<S>) {
      if (dst.storage != Storage::Native) {
        const HalfFormat format{dst.storage};
        bool infinite = false;
        write(halves(dst), values, [&](float x) {
          const uint16_t half = format.narrow(x);
          infinite |= format.is_infinite(half);
          return half;
        });
        overflowed_ |= infinite && !may_be_infinite(halves_, dst.data);
        return;
      }
    }
    write(dst, values, [&](auto x) { return static_cast<S>(lanes::conj_if(dst.conjugate, x)); });
  }

  /// The matrix's `info`, once a result that overflowed in 16 bits is withdrawn.
  LADNN_DEVICE int32_t settle(int32_t status) const {
    if (!kMayBeHalf<T> || halves_.format.storage == Storage::Native) return status;
    sync_warp();
    if (overflowed_ && is_live()) halves_.withdraw(index());
    return overflowed_ ? kInfoOverflow : status;
  }

 private:
  template <class S, class Values, class Convert>
  LADNN_DEVICE void read(const Matrices<const S>& src, Values& values, Convert convert) const {
    using Element = std::remove_all_extents_t<Values>;
    const Layout<S, Values> layout(src);
    using Whole = typename Layout<S, Values>::Whole;
    if (live_ == kWarpSize && Whole::serves(src)) {
      typename Whole::Flat flat;
      Whole(stage<S>(), lane_).load(src.data + int64_t{first_} * Whole::kCount, flat);
      return layout.visit_whole(values, [&](Element& x, int at) { x = convert(flat[at]); });
    }
    if (!layout.packed) {
      const S* matrix = src.at(index());
      layout.visit(values,
                   [&](Element& x, int i, int j) { x = convert(matrix[src.offset(i, j)]); });
      return;
    }
    const S* run = src.data + int64_t{first_} * layout.count;
    S moving[Layout<S, Values>::kCapacity];
    walk_run(layout, [&](int k, int at) { moving[k] = run[at]; });
    sync_warp();
    walk_run(layout, [&](int k, int at) { stage<S>()[layout.skewed(at)] = moving[k]; });
    sync_warp();
    layout.visit(values, [&](Element& x, int i, int j) {
      x = convert(stage<S>()[layout.staged(slot_, i, j)]);
    });
  }

  template <class S, class Values, class Convert>
  LADNN_DEVICE void write(const Matrices<S>& dst, const Values& values, Convert convert) const {
    const Layout<S, Values> layout(dst);
    using Whole = typename Layout<S, Values>::Whole;
    if (live_ == kWarpSize && Whole::serves(dst)) {
      typename Whole::Flat flat;
      layout.visit_whole(values, [&](auto x, int at) { flat[at] = convert(x); });
      return Whole(stage<S>(), lane_).store(dst.data + int64_t{first_} * Whole::kCount, flat);
    }
    if (!layout.packed) {
      S* matrix = dst.at(index());
      if (!is_live()) return;
      layout.visit(values, [&](auto x, int i, int j) { matrix[dst.offset(i, j)] = convert(x); });
      return;
    }
    sync_warp();
    layout.visit(
        values, [&](auto x, int i, int j) { stage<S>()[layout.staged(lane_, i, j)] = convert(x); });
    sync_warp();
    S* run = dst.data + int64_t{first_} * layout.count;
    walk_run(layout, [&](int /*k*/, int at) { run[at] = stage<S>()[layout.skewed(at)]; });
  }

  // How a view of S maps to a lane's matrix, vector or scalar.
  template <class S, class Values>
  struct Layout {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a scalar counts as one
    static constexpr int kCapacity = sizeof(Values) / sizeof(std::remove_all_extents_t<Values>);
    static constexpr int kRows = std::rank_v<Values> == 2 ? N : 1, kCols = kCapacity / kRows;
    using Whole = WholeRun<S, kRows, kCols>;
    // An even count would put the threads' matrices in the same banks, so such runs get a gap
    // after each row of banks.
    static constexpr int kGapShift =
        sizeof(S) <= 4 ? 5 : (sizeof(S) == 8 || kCapacity >= 16 ? 4 : 3);

    int rows, cols, row_stride, col_stride, count, gap_shift;
    bool packed;

    template <class View>
    LADNN_DEVICE explicit Layout(const View& view)
        : rows(static_cast<int>(view.rows)),
          cols(static_cast<int>(view.cols)),
          row_stride(static_cast<int>(view.row_stride)),
          col_stride(static_cast<int>(view.col_stride)),
          count(rows * cols),
          gap_shift(count % 2 ? 31 : kGapShift),
          packed(kCapacity > 1 && view.is_packed()) {}

    LADNN_DEVICE int skewed(int at) const { return at + (at >> gap_shift); }
    LADNN_DEVICE int staged(int slot, int i, int j) const {
      return skewed(slot * count + i * row_stride + j * col_stride);
    }

    template <class Held, class F>
    LADNN_DEVICE void visit(Held& values, F f) const {
      int position = 0;
      lanes::for_each(values, [&](auto& x) {
        const int i = position / kCols, j = position % kCols;
        if (i < rows && j < cols) f(x, i, j);
        ++position;
      });
    }

    // Calls `f(value, its place in memory)`.
    template <class Held, class F>
    LADNN_DEVICE void visit_whole(Held& values, F f) const {
      int at = 0;
      if (col_stride == 1) return lanes::for_each(values, [&](auto& x) { f(x, at++); });
      lanes::for_each(values, [&](auto& x) {
        f(x, at % kCols * kRows + at / kCols);
        ++at;
      });
    }
  };

  template <class AnyLayout, class F>
  LADNN_DEVICE void walk_run(const AnyLayout& layout, F f) const {
    LADNN_UNROLL
    for (int k = 0; k < AnyLayout::kCapacity; ++k) {
      if (const int at = k * kWarpSize + lane_; at < layout.count * live_) f(k, at);
    }
  }

  template <class S>
  LADNN_DEVICE S* stage() const {
    const int offset = thread_index() / kWarpSize * kStageBytes;
    return reinterpret_cast<S*>(shared_memory<char>() + offset);
  }

  const HalfResults& halves_;
  int lane_, first_, live_, slot_;
  bool overflowed_ = false;
};

/// Whether the operator has a form for one right-hand side.
template <int N, class Lane, class Task>
inline constexpr bool kHasNarrowForm = requires(Lane lane, Task task) {
  lanes::run<N, 1>(lane, task);
};

template <class T, int N, int Columns, class Task>
__global__ void __launch_bounds__(ThreadLane<T, N>::kThreads)
    thread_kernel(const __grid_constant__ Task task, int count, int32_t* info,
                  const __grid_constant__ HalfResults halves) {
  ThreadLane<T, N> lane(count, halves);
  if (!lane.warp_has_work()) return;
  lanes::Status<lanes::Real<T>> status;
  if constexpr (Columns == N) {
    status = lanes::run<N>(lane, task);
  } else {
    status = lanes::run<N, Columns>(lane, task);
  }
  const int32_t settled = lane.settle(static_cast<int32_t>(status.code));
  if (info && lane.is_live()) info[lane.index()] = settled;
}

}  // namespace ladnn::cuda
