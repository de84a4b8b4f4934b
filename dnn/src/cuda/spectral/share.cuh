// A block's share of a matrix under reduction: whole columns, and its own copy of three vectors.
// Each step passes once over the columns, to apply the step before and to multiply by `x`.
#pragma once

#include "cuda/spectral/reduction.h"
#include "cuda/spectral/sums.cuh"

namespace ladnn::cuda::spectral {

struct NoUpdate {};

/// Rows and columns count from the stage's corner. `c` counts this block's columns.
template <class T, Holder kHolder>
class Share {
 public:
  using Job = typename Reduction<T>::Job;
  static constexpr bool kAlone = kHolder == Holder::Block;
  static constexpr int kPack = kPackSize<T>;

  const Job& job;
  const int blocks, rank, team;
  const Quotient over_blocks;
  const int columns, packs;
  T *const notes, *const x, *const p, *const q;
  /// The stage's corner of the matrix in hand.
  T* corner = nullptr;

  LADNN_DEVICE explicit Share(const Job& job)
      : job(job),
        blocks(kAlone ? 1 : job.stage.blocks_in_team),
        rank(block_index() % blocks),
        team(block_index() / blocks),
        over_blocks(blocks),
        columns(columns_before(job.stage.cols)),
        packs((job.stage.rows + kPack - 1) / kPack),
        notes(scratch_is_shared(job) ? blocked::block_memory<T>()
                                     : job.scratch + int64_t{block_index()} * job.stage.scratch),
        x(notes + job.stage.x_at),
        p(notes + job.stage.p_at),
        q(notes + job.stage.q_at),
        partials_(notes + job.stage.partials_at),
        resident_(scratch_is_shared(job) ? notes + job.stage.scratch : blocked::block_memory<T>()),
        spilled_(kHolder == Holder::Device ? job.stage.spilled_columns : 0) {}

  LADNN_DEVICE int index_of(int c) const { return c * blocks + rank; }
  /// How many of this block's columns come before column `j`.
  LADNN_DEVICE int columns_before(int j) const {
    return kAlone ? j : over_blocks(j - rank + blocks - 1);
  }
  LADNN_DEVICE bool keeps(int j) const { return kAlone || j - over_blocks(j) * blocks == rank; }
  LADNN_DEVICE T* in_global(int j) const { return corner + j * job.leading; }
  LADNN_DEVICE T* column(int c) const {
    return kHolder == Holder::Device ? addresses()[c] : resident(c);
  }

  /// Calls `use(i, read(i))` for this thread's packs of a column, from the one that holds `row`.
  /// Several reads are under way at once.
  template <class Read, class Use>
  LADNN_DEVICE void for_own_packs(int row, Read read, Use use) const {
    constexpr int kAhead = 4;
    LADNN_NO_UNROLL
    for (int first = row / kPack + thread_index(); first < packs; first += kAhead * kMostThreads) {
      Pack<T> values[kAhead] = {};
      LADNN_UNROLL
      for (int turn = 0; turn < kAhead; ++turn) {
        if (const int i = first + turn * kMostThreads; i < packs) values[turn] = read(i);
      }
      LADNN_UNROLL
      for (int turn = 0; turn < kAhead; ++turn) {
        if (const int i = first + turn * kMostThreads; i < packs) use(i, values[turn]);
      }
    }
  }
  template <class Read>
  LADNN_DEVICE void set_own_packs(int row, T* vector, Read read) const {
    for_own_packs(row, read, [&](int i, Pack<T> value) { packs_of(vector)[i] = value; });
  }

  /// Takes up a matrix, with its vectors zero.
  LADNN_DEVICE void load(int matrix) {
    corner = job.a + (int64_t{matrix} * job.n + job.stage.first) * job.leading + job.stage.first;
    for_each_resident_pack(
        0, 0, [](Pack<T>& on_chip, Pack<T>& stored) { blocked::copy_async(&on_chip, &stored); });
    for (int i = thread_index(); i < job.stage.scratch; i += thread_count()) {
      notes[i] = lanes::zero<T>();
    }
    if constexpr (kHolder == Holder::Device) {
      sync_block();
      for (int c = thread_index(); c < columns + columns_at_once(sizeof(T)); c += thread_count()) {
        const int own = smaller(c, columns - 1);
        addresses()[c] = own < spilled_ ? in_global(index_of(own)) : resident(own);
      }
    }
    blocked::await_copies();
    sync_block();
  }

  /// Leaves the rows from the end of the stage on, of the columns from `first`, to the next stage.
  LADNN_DEVICE void store(int first) const {
    for_each_resident_pack(job.stage.steps / kPack, first,
                           [](Pack<T>& on_chip, Pack<T>& stored) { stored = on_chip; });
  }

  /// Subtracts p * f.first + q * f.second, with f = `factors(c)`, from each column from `first` on,
  /// and finds its product with x. It may start a few rows before `row`, where x must be zero.
  /// Columns in global memory are best taken `backwards` in turn, since the cache has the latest.
  /// With `NoUpdate` for `factors` it only reads.
  template <class Factors>
  LADNN_DEVICE void sweep(int row, int first, bool backwards, Factors factors) {
    const int groups = (columns - first + kGroup - 1) / kGroup, top = row / kPack;
    // 2^width threads share a group of columns. Where reads are slow, all threads do.
    const int all = log2_above(thread_count());
    const int width = kHolder == Holder::Device
                          ? all
                          : larger(3, smaller(all - log2_above(groups), log2_above(packs - top)));
    const int place = thread_index() & ((1 << width) - 1);
    slices_ = larger(0, width - 5);
    const int start = (thread_index() & -kWarpSize) >> width, own = lane_index() >> width;
    LADNN_NO_UNROLL
    for (int turn = start; turn < groups; turn += thread_count() >> width) {
      const int group = kHolder == Holder::Device && backwards ? groups - 1 - turn : turn + own;
      const int c = first + group * kGroup;
      T dots[kGroup] = {};
      if (c < columns) update_group(c, top + place, 1 << width, factors, dots);
      const T dot = sum_across(dots, width);
      const int mine = c + place % kGroup;
      if (place % kWarpSize < kGroup && mine < columns) {
        partials_[((mine - first) << slices_) + place / kWarpSize] = dot;
      }
    }
    sync_block();
  }

  /// x^H times the column that came `position`-th in the last sweep.
  LADNN_DEVICE T product(int position) const {
    const T* parts = partials_ + (position << slices_);
    T sum = parts[0];
    LADNN_NO_UNROLL
    for (int i = 1; i < 1 << slices_; ++i) sum = sum + parts[i];
    return sum;
  }

  /// The team's letters for a step: `letters_for_row` / 2 arrays of `letter_pitch`.
  LADNN_DEVICE uint64_t* mailbox(Form form, uint32_t step) const {
    const int size = letters_for_row(form, blocks) / 2 * letter_pitch();
    return job.mail + int64_t{size} * Letter<T>::kWords * (2 * team + step % 2);
  }
  LADNN_DEVICE int letter_pitch() const { return mail_rows(job.stage.rows, blocks); }

 private:
  static LADNN_DEVICE bool scratch_is_shared(const Job& job) {
    return kHolder != Holder::Device || job.stage.scratch_is_shared;
  }

  LADNN_DEVICE T* resident(int c) const { return resident_ + (c - spilled_) * job.stage.pitch; }
  /// Where each column lies, if some spill. The last comes a few times more.
  LADNN_DEVICE T** addresses() const {
    return reinterpret_cast<T**>(notes + job.stage.addresses_at);
  }

  template <class Visit>
  LADNN_DEVICE void for_each_resident_pack(int top, int first, Visit visit) const {
    const int width = smaller(log2_above(packs - top), log2_above(thread_count()));
    for (int c = larger(first, spilled_) + (thread_index() >> width); c < columns;
         c += thread_count() >> width) {
      Pack<T>*on_chip = packs_of(resident(c)), *stored = packs_of(in_global(index_of(c)));
      for (int i = top + (thread_index() & ((1 << width) - 1)); i < packs; i += 1 << width) {
        visit(on_chip[i], stored[i]);
      }
    }
  }

  template <class Factors>
  LADNN_DEVICE void update_group(int c, int from, int stride, Factors factors,
                                 T (&dots)[kGroup]) const {
    Pack<T>* data[kGroup];
    Couple<T> f[kGroup];
    LADNN_UNROLL
    for (int j = 0; j < kGroup; ++j) {
      data[j] = packs_of(column(smaller(c + j, columns - 1)));
      f[j] = factors(smaller(c + j, columns - 1));
    }
    LADNN_NO_UNROLL
    for (int i = from; i < packs; i += stride) {
      Pack<T> a[kGroup];
      LADNN_UNROLL
      for (int j = 0; j < kGroup; ++j) a[j] = data[j][i];
      const Pack<T> ps = packs_of(p)[i], qs = packs_of(q)[i], xs = packs_of(x)[i];
      LADNN_UNROLL
      for (int j = 0; j < kGroup; ++j) {
        LADNN_UNROLL
        for (int r = 0; r < kPack; ++r) {
          T& entry = a[j].items[r];
          entry = lanes::mul_add(-ps.items[r], f[j].first, entry);
          entry = lanes::mul_add(-qs.items[r], f[j].second, entry);
          dots[j] = lanes::mul_add(lanes::conj(xs.items[r]), entry, dots[j]);
        }
        if (c + j < columns) data[j][i] = a[j];
      }
    }
  }

  LADNN_DEVICE void update_group(int c, int from, int stride, NoUpdate /*factors*/,
                                 T (&dots)[kGroup]) const {
    constexpr int kAhead = 2;
    const Pack<T>* data[kGroup];
    LADNN_UNROLL
    for (int j = 0; j < kGroup; ++j) data[j] = packs_of(column(smaller(c + j, columns - 1)));
    LADNN_NO_UNROLL
    for (int i = from; i < packs; i += kAhead * stride) {
      Pack<T> a[kAhead][kGroup] = {}, xs[kAhead] = {};
      LADNN_UNROLL
      for (int turn = 0; turn < kAhead; ++turn) {
        if (i + turn * stride >= packs) break;
        LADNN_UNROLL
        for (int j = 0; j < kGroup; ++j) a[turn][j] = data[j][i + turn * stride];
        xs[turn] = packs_of(x)[i + turn * stride];
      }
      LADNN_UNROLL
      for (int r = 0; r < kAhead * kPack; ++r) {
        LADNN_UNROLL
        for (int j = 0; j < kGroup; ++j) {
          dots[j] = lanes::mul_add(lanes::conj(xs[r / kPack].items[r % kPack]),
                                   a[r / kPack][j].items[r % kPack], dots[j]);
        }
      }
    }
  }

  T *const partials_, *const resident_;
  const int spilled_;
  /// The last sweep left 2^slices_ partial sums for each column.
  int slices_ = 0;
};

/// Blocks that work alone hide their barriers behind one another, so they keep to few registers.
template <class T, Holder kHolder>
inline constexpr int kBlocksToFit = kHolder == Holder::Block && sizeof(T) == 4 ? 2 : 1;

}  // namespace ladnn::cuda::spectral
