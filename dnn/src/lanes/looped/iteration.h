// The implicit QR iteration on a real tridiagonal or bidiagonal matrix, with the recurrences of
// `lanes/bulge_chase.h`. In a round, each lane sweeps its own last unreduced block with its own
// shift. The loop covers all lanes' blocks, and outside its own a lane rotates by the identity.
#pragma once

#include "lanes/bulge_chase.h"
#include "lanes/looped/grid.h"

namespace ladnn::lanes {

/// A tridiagonal matrix has one factor, and a bidiagonal one has two: the left, then the right.
template <class V, int Sides>
class Iteration {
 public:
  /// The diagonal, and the entries beside it, scaled to about 1.
  Line<V> d, e;

  Iteration(WorkspaceBundle& bundle, int64_t n, bool want_factors)
      : d(Line<V>::take(bundle, n)), e(Line<V>::take(bundle, n - 1)) {
    const int64_t side = want_factors ? n : 0;
    for (Grid<V>& factor : factors_) factor = Grid<V>::take(bundle, side, side);
  }

  /// Leaves the eigenvalues in `d` in rising order, or the singular values in falling order.
  template <class Lane>
  LADNN_STEP void diagonalise(const Lane& lane, Status<V>& status) {
    for (Grid<V>& factor : factors_) {
      factor.cols = static_cast<int>(lane.own_columns(factor.rows));
      set_ones(factor, lane.first_own_column(factor.rows), constant<V, int>);
    }
    const V negligible = V(kEpsilon<V> / 2) * max(V(1), max(largest_part(d), largest_part(e)));
    V stalled(0), couplings(-1);
    for (int end = e.size; end > 0;) {
      // Rounding can hold a coupling just above the bar in a tight cluster, so a stall raises it.
      const auto hopeless = stalled > V(kMostSweepsForOneSplit);
      status.report(hopeless, kInfoNoConvergence);
      const V bar = select(hopeless, V(kHuge<V>), negligible * max(V(1), stalled - V(2)));
      const Block block = find_block(bar, end);
      stalled = select((block.couplings == couplings) & (couplings > V(0)), stalled + V(1), V(0));
      couplings = block.couplings;
      if constexpr (Sides == 1) {
        sweep_tridiagonal(block, end);
      } else {
        const auto singular = block.smallest <= bar;
        if (any(singular)) sweep_singular(block.only_if(singular), bar, end);
        sweep_bidiagonal(block.only_if(!singular), end);
      }
    }
    sort();
  }

  /// Puts `count` vectors of a factor, from `first` on, in the corner of the identity. If `shared`,
  /// a lane gets only its own of them.
  template <class Lane, class T>
  LADNN_STEP void embed(const Lane& lane, int side, int first, int count, bool shared,
                        const Grid<T>& vectors) const {
    const Grid<T> x = vectors;
    if (x.cols != d.size) fill_identity(x);
    const Grid<V> wanted = factors_[side].from(first, 0).leading(count, factors_[side].cols);
    // An identity rotation on a neighbour's behalf can turn -0 into +0. Adding 0 hides that.
    lane.regroup(wanted, d.size, shared, [&](int i, int j, V entry) { x(i, j) = T(entry + V(0)); });
  }

 private:
  static constexpr int kMostSweepsForOneSplit = 40;

  /// Rows `first` to `last`, which ends in [[a, b], [., c]].
  struct Block {
    V first{0}, last{0}, a{0}, b{1}, c{1};
    V smallest{kHuge<V>};
    /// Of the whole matrix.
    V couplings{0};

    auto contains(V row) const { return (first <= row) & (row < last); }
    template <class Mask>
    Block only_if(Mask wanted) const {
      Block block = *this;
      block.last = select(wanted, last, V(0));
      return block;
    }
  };

  // Clears negligible couplings, and lowers `end` to where the last block of any lane ends.
  Block find_block(V bar, int& end) const {
    Block block;
    V next(1), start(0), smallest = abs(d[0]);
    const int limit = std::exchange(end, 0);
    for (int i = 0; i < limit; ++i, next = next + V(1)) {
      const auto coupled = abs(e[i]) > bar;
      e[i] = select(coupled, e[i], V(0));
      start = select(coupled, start, next);
      block.first = select(coupled, start, block.first);
      block.last = select(coupled, next, block.last);
      block.a = select(coupled, d[i], block.a);
      block.b = select(coupled, e[i], block.b);
      block.c = select(coupled, d[i + 1], block.c);
      block.couplings = select(coupled, block.couplings + V(1), block.couplings);
      if constexpr (Sides == 2) {
        smallest = select(coupled & (smallest < abs(d[i + 1])), smallest, abs(d[i + 1]));
        block.smallest = select(coupled, smallest, block.smallest);
      }
      end = any(coupled) ? i + 1 : end;
    }
    return block;
  }

  // Calls `step(i, inside, starts)` for each pair of rows i and i + 1 in some lane's block.
  template <class Step>
  static void for_each_pair(const Block& block, int end, Step step) {
    V row(0);
    for (int i = 0; i < end; ++i, row = row + V(1)) {
      const auto inside = block.contains(row);
      if (any(inside)) step(i, inside, row == block.first);
    }
  }

  template <class Mask>
  static void update(Mask inside, V& entry, V value) {
    entry = select(inside, value, entry);
  }

  template <class Mask>
  void rotate(int side, int i, Mask inside, Givens<V> rotation) const {
    const Givens<V> own{select(inside, rotation.cosine, V(1)), select(inside, rotation.sine, V(0))};
    const int n = factors_[side].cols;
    if (n == 0) return;
    V *x = &factors_[side](i, 0), *y = &factors_[side](i + 1, 0);
    for (int j = 0; j < n; ++j) {
      V upper = x[j], lower = y[j];
      own.apply(upper, lower);
      x[j] = upper;
      y[j] = lower;
    }
  }

  void sweep_tridiagonal(const Block& block, int end) const {
    const V offset = wilkinson_offset((block.a - block.c) * V(0.5), block.b);
    Givens<V> rotation{V(1), V(1)};
    V g(0);
    for_each_pair(block, end, [&](int i, auto inside, auto starts) {
      const V b = select(starts, e[i], rotation.cosine * e[i]);
      const V coupling = rotation.make(select(starts, d[i] - block.c + offset, g),
                                       select(starts, e[i], rotation.sine * e[i]));
      if (i > 0) update(inside & !starts, e[i - 1], coupling);
      const V r = fma(d[i + 1] - d[i], rotation.sine, (b + b) * rotation.cosine);
      const V moved = rotation.sine * r;
      g = fma(rotation.cosine, r, -b);
      update(inside, d[i], d[i] + moved);
      update(inside, d[i + 1], d[i + 1] - moved);
      update(inside, e[i], g);
      rotate(0, i, inside, rotation);
    });
  }

  void sweep_bidiagonal(const Block& block, int end) const {
    const V a = block.a, b = block.b, c = block.c;
    const V offset = wilkinson_offset(fma(a - c, a + c, b * b) * V(0.5), b * c);
    Givens<V> left{V(1), V(0)}, right;
    V f(0);
    for_each_pair(block, end, [&](int i, auto inside, auto starts) {
      V here = d[i], beside = select(starts, e[i], left.cosine * e[i]);
      const V coupling = right.make(select(starts, fma(here - c, here + c, offset), f),
                                    select(starts, here, left.sine) * e[i]);
      if (i > 0) update(inside & !starts, e[i - 1], coupling);
      right.apply(here, beside);
      update(inside, d[i], left.make(here, right.sine * d[i + 1]));
      V below = right.cosine * d[i + 1];
      left.apply(beside, below);
      f = beside;
      update(inside, e[i], f);
      update(inside, d[i + 1], below);
      rotate(0, i, inside, left);
      rotate(1, i, inside, right);
    });
  }

  // Without a shift, for a block with a negligible entry on its diagonal.
  void sweep_singular(const Block& block, V bar, int end) const {
    const Givens<V> identity{V(1), V(0)};
    Givens<V> left = identity, right = identity;
    const auto cleared = [&](V x) { return select(abs(x) <= bar, V(0), x); };
    V carried(0);
    for_each_pair(block, end, [&](int i, auto inside, auto starts) {
      const V next = cleared(d[i + 1]);
      const V r = right.make(select(starts, cleared(d[i]), carried), e[i]);
      if (i > 0) update(inside & !starts, e[i - 1], left.sine * r);
      update(inside, d[i], left.make(select(starts, r, left.cosine * r), next * right.sine));
      carried = next * right.cosine;
      const auto ends = inside & (block.last == constant<V>(i + 1));
      update(ends, d[i + 1], carried * left.cosine);
      update(ends, e[i], carried * left.sine);
      rotate(0, i, inside, left);
      rotate(1, i, inside, right);
    });
  }

  // By selection, which moves each vector once.
  void sort() const {
    for (int k = 0; k < d.size; ++k) {
      const V source = find_largest(d, k, [](V x) { return Sides == 1 ? -x : abs(x); });
      V own = d[k], label = constant<V>(k + 1);
      for_each(d.from(k + 1), [&](V& other) {
        label = label + V(1);
        swap_if(source == label, own, other);
      });
      d[k] = Sides == 1 ? own : abs(own);
      if (factors_[0].rows == 0) continue;
      for (const Grid<V>& factor : factors_) swap_rows(factor, k, source, k + 1);
      if constexpr (Sides == 2) {
        Line<V> vector = factors_[0].row(k);
        multiply(vector, copysign(V(1), own));
      }
    }
  }

  // A vector in each row, or at least the lane's own columns; empty if they are not wanted.
  Grid<V> factors_[Sides];
};

}  // namespace ladnn::lanes
