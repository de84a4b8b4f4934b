// A matrix that spills is not rewritten in each step. A stage keeps the vectors p and q of its
// steps in a panel, and each column notes the multiples of them that it owes, as in LAPACK's latrd
// and labrd. What a step reads from a column is corrected by those, and a matrix product settles
// them after the stage.
#pragma once

#include "cuda/spectral/share.cuh"

namespace ladnn::cuda::spectral {

/// Before step k the panel has 2k vectors: p, q, p, q... Each has one block that keeps it.
template <class T>
class Panel {
  static constexpr int kPack = kPackSize<T>, kMostVectors = 2 * panel_steps(sizeof(T));

 public:
  LADNN_DEVICE Panel(const Share<T, Holder::Device>& share, int matrix)
      : share_(share), matrix_(matrix) {}

  LADNN_DEVICE T* vector(int e) const {
    return share_.job.panels + (int64_t{matrix_} * 2 * kMostVectors + e) * share_.job.leading;
  }
  LADNN_DEVICE T* debts(int c) const {
    return share_.notes + share_.job.stage.debts_at + (c + 2) * kMostVectors;
  }
  /// Sums over the block, apart from those of the reflectors.
  LADNN_DEVICE BlockSum<T> sum() const { return {share_.notes + kNotes / 2}; }

  /// Starts step k: takes in p and q, which the columns from `first` owe `factors(c)` times.
  template <class Factors>
  LADNN_DEVICE void extend(int k, int first, Factors factors) const {
    if (k == 0) return;
    for (int c = first + thread_index(); c < share_.columns; c += thread_count()) {
      const Couple<T> f = factors(c);
      debts(c)[2 * k - 2] = f.first, debts(c)[2 * k - 1] = f.second;
    }
    for (int e = 2 * k - 2; e < 2 * k; ++e) {
      if (!share_.keeps(e)) continue;
      share_.set_own_packs(k, vector(e), [&](int i) { return packs_of(newest(e))[i]; });
    }
  }

  /// Posts to `slot(e)` what a step needs of each vector: its entry in `row`, and x^H times it.
  template <class Find>
  LADNN_DEVICE void post(int k, int row, uint32_t step, Find slot) const {
    for (int e = share_.rank; e < 2 * k; e += share_.blocks) {
      T* entries = e < 2 * k - 2 ? vector(e) : newest(e);
      const T top = entries[row];
      T dot = lanes::zero<T>();
      share_.for_own_packs(
          row, [&](int i) { return packs_of(entries)[i]; },
          [&](int i, Pack<T> pack) { dot = add_products(packs_of(share_.x)[i], pack, dot); });
      sum().give(dot);
      sync_block();
      if (thread_index() == 0) slot(e).post({top, sum().total(thread_count())}, step);
      if (e + share_.blocks < 2 * k) sync_block();
    }
  }

  /// Takes in what all blocks posted. For each column from `first`, one thread then calls
  /// `found(c, owed)` with what the column's entry and its product with x are still to lose.
  template <class Find, class Found>
  LADNN_DEVICE void collect(int k, int first, uint32_t step, Find slot, Found found) const {
    constexpr int kLanes = 16, kInWarp = kWarpSize / kLanes;
    static_assert(kMostVectors <= kMostThreads);
    auto* posted = reinterpret_cast<Couple<T>*>(debts(-2));
    if (const int e = thread_index(); e < 2 * k) posted[e] = slot(e).await(step);
    sync_block();
    LADNN_NO_UNROLL
    for (int turn = first + warp_index() * kInWarp; turn < share_.columns;
         turn += kMostThreads / kLanes) {
      const int c = turn + lane_index() / kLanes;
      const T* owed = debts(smaller(c, share_.columns - 1));
      T top = lanes::zero<T>(), dot = top;
      // Whatever lies past the vectors so far is still zero.
      LADNN_UNROLL
      for (int e = 0; e < kMostVectors; e += kLanes) {
        const Couple<T> pair = posted[e + lane_index() % kLanes];
        top = lanes::mul_add(pair.first, owed[e + lane_index() % kLanes], top);
        dot = lanes::mul_add(pair.second, owed[e + lane_index() % kLanes], dot);
      }
      const auto add = [](T a, T b) { return a + b; };
      top = reduce<kLanes>(top, add), dot = reduce<kLanes>(dot, add);
      if (lane_index() % kLanes == 0 && c < share_.columns) found(c, Couple<T>{top, dot});
    }
  }

  /// Writes the adjoint of the debts beside the vectors. The next stage's first column has none.
  LADNN_DEVICE void hand_over() const {
    const int steps = share_.job.stage.steps;
    sync_block();
    for (int c = share_.columns_before(steps) + warp_index(); c < share_.columns;
         c += warp_count()) {
      const int j = share_.index_of(c);
      for (int e = lane_index(); e < 2 * steps; e += kWarpSize) {
        vector(kMostVectors + e)[j] = j > steps ? lanes::conj(debts(c)[e]) : lanes::zero<T>();
      }
    }
  }

 private:
  LADNN_DEVICE T* newest(int e) const { return e % 2 ? share_.q : share_.p; }

  const Share<T, Holder::Device>& share_;
  int matrix_;
};

}  // namespace ladnn::cuda::spectral
