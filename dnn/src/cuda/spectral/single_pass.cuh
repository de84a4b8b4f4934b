// Both products of a step of bidiagonalisation, from one read of a matrix that spills. A column's
// product with x gives its entry of the new row, and that is its weight in the product from the
// right. So a few columns at a time wait in registers between the two.
#pragma once

#include "cuda/spectral/panel.cuh"
#include "lanes/reflector.h"

namespace ladnn::cuda::spectral {

/// A column's entries of y and v^H. Between the two reflections of a step, `right` is its entry in
/// the step's row.
template <class T>
struct alignas(sizeof(T) == 4 ? 8 : 16) ColumnFactors {
  T left, right;

  /// `top` is the column's entry in the step's row, and `product` is x^H times it.
  static LADNN_DEVICE ColumnFactors of(const lanes::Reflector<T>& h, T top, T product) {
    const T y = lanes::conj(h.tau) * lanes::mul_add(lanes::conj(h.scale), product, top);
    return {y, top - y};
  }
  LADNN_DEVICE Couple<T> both() const {
    const ColumnFactors whole = *this;
    return {whole.left, whole.right};
  }
};

/// Step k, on this block's columns from `first`. A thread keeps to its own packs of every vector.
/// The letters about the panel follow those of the rows.
template <class T>
class SinglePass {
  static constexpr int kPack = kPackSize<T>, kWarps = kMostThreads / kWarpSize;
  /// The packs that a thread holds, and the most columns that they come from.
  static constexpr int kHeld = 16, kWidest = columns_at_once(sizeof(T));

 public:
  LADNN_DEVICE SinglePass(const Share<T, Holder::Device>& share, const Panel<T>& panel,
                          const TeamSum<T>& team, ColumnFactors<T>* factors, int k, int first)
      : share_(share), panel_(panel), team_(team), factors_(factors), k_(k), first_(first) {}

  /// The columns that become reflectors in this stage, and the next, are kept up to date. So the
  /// block that has the next x needs no other's vectors for it.
  LADNN_DEVICE void take_in_last_step() const {
    const int steps = share_.job.stage.steps, owing = share_.columns_before(steps + 1);
    panel_.extend(k_, owing, [&](int c) { return factors_[c].both(); });
    if (k_ < steps) panel_.post(k_, k_, team_.step, [&](int e) { return panel_slot(e); });
    for (int c = first_; c < owing; ++c) {
      const ColumnFactors<T> f = factors_[c];
      T* const column = share_.column(c);
      share_.set_own_packs(k_, column, [&](int i) {
        return add_multiple(packs_of(share_.q)[i], -f.right,
                            add_multiple(packs_of(share_.p)[i], -f.left, packs_of(column)[i]));
      });
    }
  }

  /// Reflects the columns by `h`, as far as their factors. Leaves in q this block's part of those
  /// from k + 2 on times the conjugate of their row k, and in entry k that of the row's squared
  /// norm.
  LADNN_DEVICE void multiply(const lanes::Reflector<T>& h) const {
    share_.set_own_packs(k_, share_.q, [](int /*i*/) { return Pack<T>{}; });
    if (thread_index() == 0) reflector() = h;
    const bool is_short = share_.packs - k_ / kPack <= kHeld / kWidest * kMostThreads;
    is_short ? read_columns<kWidest>() : read_columns<kWidest / 2>();
    sync_block();
    post_debts();

    T of_u = lanes::zero<T>();
    Real<T> squares = 0;
    LADNN_NO_UNROLL
    for (int c = first_weighted() + lane_index(); c < share_.columns; c += kWarpSize) {
      const ColumnFactors<T> f = factors_[c];
      of_u = lanes::mul_add(f.left, lanes::conj(f.right), of_u);
      squares = lanes::add_abs2(squares, f.right);
    }
    const auto add = [](auto a, auto b) { return a + b; };
    subtract_from_q(share_.x, reflector().scale * reduce(of_u, add));
    squares = reduce(squares, add);
    for (int e = share_.rank; e < 2 * k_; e += share_.blocks) subtract_debts(e);
    if (thread_index() == 0) share_.q[k_] = T(squares);
  }

 private:
  /// For each column in hand: its first pack, and each warp's part of its product with x.
  struct Findings {
    Pack<T> tops[kWidest];
    T parts[kWidest][kWarps];
  };

  /// Turns use two sets alternately, so that each needs one barrier.
  LADNN_DEVICE Findings* findings() const {
    return reinterpret_cast<Findings*>(share_.notes + share_.job.stage.partials_at);
  }
  LADNN_DEVICE Couple<T>* owed() const { return reinterpret_cast<Couple<T>*>(findings() + 2); }
  /// It waits among the notes, since the registers are full.
  LADNN_DEVICE lanes::Reflector<T>& reflector() const {
    return *reinterpret_cast<lanes::Reflector<T>*>(share_.notes + kNotes - 4);
  }
  LADNN_DEVICE Slot<Couple<T>> panel_slot(int e) const {
    return team_.result(share_.job.stage.rows + e);
  }
  LADNN_DEVICE int first_weighted() const { return share_.columns_before(k_ + 2); }

  template <int kColumns>
  LADNN_DEVICE void read_columns() const {
    constexpr int kEach = kHeld / kColumns;
    const int groups = (share_.columns - first_ + kColumns - 1) / kColumns;
    // These count from the thread's first pack.
    const int own = k_ / kPack + thread_index(), end = share_.packs - own;
    Pack<T>*const x = packs_of(share_.x) + own, *const q = packs_of(share_.q) + own;
    LADNN_NO_UNROLL
    for (int turn = 0; turn < groups; ++turn) {
      // Backwards in turn, since the cache has the latest columns.
      const int c = first_ + (k_ % 2 ? groups - 1 - turn : turn) * kColumns;
      const auto column = [&](int j) { return packs_of(share_.column(c + j)) + own; };
      Pack<T> held[kColumns][kEach] = {};
      LADNN_UNROLL
      for (int j = 0; j < kColumns; ++j) {
        const Pack<T>* entries = column(j);
        LADNN_UNROLL
        for (int r = 0; r < kEach; ++r) {
          if (r * kMostThreads < end) held[j][r] = entries[int64_t{r} * kMostThreads];
        }
      }
      if (turn == 0) {
        panel_.collect(
            k_, first_, team_.step, [&](int e) { return panel_slot(e); },
            [&](int of, Couple<T> pair) { owed()[of] = pair; });
      }
      // Calls `visit(i, j)` for the packs that the registers cannot hold, which are read twice.
      const auto for_other_packs = [&]([[maybe_unused]] auto visit) {
        if constexpr (kColumns < kWidest) {
          if (kEach * kMostThreads >= end) return;
          LADNN_UNROLL
          for (int j = 0; j < kColumns; ++j) {
            LADNN_NO_UNROLL
            for (int i = kEach * kMostThreads; i < end; i += kMostThreads) visit(i, j);
          }
        }
      };

      T dots[(kColumns + kGroup - 1) / kGroup][kGroup] = {};
      const auto add_to_dot = [&](int j, Pack<T> xs, Pack<T> entries) {
        T& dot = dots[j / kGroup][j % kGroup];
        dot = add_products(xs, entries, dot);
      };
      LADNN_UNROLL
      for (int r = 0; r < kEach; ++r) {
        if (r * kMostThreads >= end) break;
        const Pack<T> xs = x[int64_t{r} * kMostThreads];
        LADNN_UNROLL
        for (int j = 0; j < kColumns; ++j) add_to_dot(j, xs, held[j][r]);
      }
      for_other_packs([&](int i, int j) { add_to_dot(j, x[i], column(j)[i]); });
      Findings& found = findings()[turn % 2];
      LADNN_UNROLL
      for (int j = 0; j < kColumns; ++j) {
        if (thread_index() == 0) found.tops[j] = held[j][0];
        if (j % kGroup != 0) continue;
        const T dot = sum_across(dots[j / kGroup], 5);
        if (lane_index() < kGroup) found.parts[j + lane_index()][warp_index()] = dot;
      }
      sync_block();

      const T weight = find_factors<kColumns>(found, c);
      T weights[kColumns];
      LADNN_UNROLL
      for (int j = 0; j < kColumns; ++j) weights[j] = shuffle(weight, j * kGroup);
      LADNN_UNROLL
      for (int r = 0; r < kEach; ++r) {
        if (r * kMostThreads >= end) break;
        Pack<T> sum = q[int64_t{r} * kMostThreads];
        LADNN_UNROLL
        for (int j = 0; j < kColumns; ++j) sum = add_multiple(held[j][r], weights[j], sum);
        q[int64_t{r} * kMostThreads] = sum;
      }
      for_other_packs([&](int i, int j) { q[i] = add_multiple(column(j)[i], weights[j], q[i]); });
    }
  }

  /// Every warp repeats this, with four lanes for each column from `first`. Returns its weight.
  template <int kColumns>
  LADNN_DEVICE T find_factors(const Findings& found, int first) const {
    const int j = lane_index() / kGroup % kColumns, c = first + j;
    const T* parts = found.parts[j] + lane_index() % kGroup * (kWarps / kGroup);
    T product = parts[0];
    LADNN_UNROLL
    for (int i = 1; i < kWarps / kGroup; ++i) product = product + parts[i];
    product = reduce<kGroup>(product, [](T a, T b) { return a + b; });
    const auto [of_top, of_product] = owed()[smaller(c, share_.columns - 1)];
    const auto f = ColumnFactors<T>::of(reflector(), found.tops[j].items[k_ % kPack] - of_top,
                                        product - of_product);
    if (thread_index() == j * kGroup && c < share_.columns) factors_[c] = f;
    return lanes::select(c >= first_weighted() && c < share_.columns, lanes::conj(f.right),
                         lanes::zero<T>());
  }

  /// Posts, for each vector of the panel, this block's debts times the conjugate of the new row.
  LADNN_DEVICE void post_debts() const {
    constexpr int kLanes = kMostThreads / (2 * panel_steps(sizeof(T)));
    const int e = thread_index() / kLanes;
    T debt = lanes::zero<T>();
    LADNN_UNROLL_BY_FOUR
    for (int c = first_weighted() + lane_index() % kLanes; c < share_.columns; c += kLanes) {
      debt = lanes::mul_add(panel_.debts(c)[e], lanes::conj(factors_[c].right), debt);
    }
    debt = reduce<kLanes>(debt, [](T a, T b) { return a + b; });
    if (lane_index() % kLanes == 0 && e < 2 * k_) team_.post_part(share_.job.stage.rows + e, debt);
  }

  /// The keeper of a vector of the panel takes from its own part what all columns owe of it.
  LADNN_DEVICE void subtract_debts(int e) const {
    T* const vector = panel_.vector(e);
    LADNN_NO_UNROLL
    for (int i = k_ / kPack + thread_index(); i < share_.packs; i += kMostThreads)
      prefetch(packs_of(vector) + i);
    T own = lanes::zero<T>();
    LADNN_NO_UNROLL
    for (int block = thread_index(); block < share_.blocks; block += kMostThreads) {
      own = own + team_.part(block, share_.job.stage.rows + e).await(team_.step);
    }
    panel_.sum().give(own);
    sync_block();
    subtract_from_q(vector, panel_.sum().total(share_.blocks));
    if (e + share_.blocks < 2 * k_) sync_block();
  }

  LADNN_DEVICE void subtract_from_q(T* vector, T times) const {
    share_.set_own_packs(k_, share_.q, [&](int i) {
      return add_multiple(packs_of(vector)[i], -times, packs_of(share_.q)[i]);
    });
  }

  const Share<T, Holder::Device>& share_;
  const Panel<T>& panel_;
  const TeamSum<T> team_;
  ColumnFactors<T>* const factors_;
  const int k_, first_;
};

}  // namespace ladnn::cuda::spectral
