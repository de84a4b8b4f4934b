// One merge of divide and conquer, for a tridiagonal matrix (Cuppen) or, with `kSingular`, a
// bidiagonal one (Gu and Eisenstat). Nodes are aligned runs of 2, 4, 8... indices. A bidiagonal
// node lacks its last row unless it ends the matrix, so its last singular value is a zero.
//
// Nothing is sorted or packed: each index keeps its place, and each phase is a sum over its node.
// Poles are rounded to a grid, so that they are either equal or far enough apart. The first of
// equal poles gets a root; the others get vectors orthogonal to z among those before them. So an
// entry of the merge's vectors follows from one `Row` and one `Column`, and is never stored.
#pragma once

#include "cuda/spectral/reduction.h"
#include "cuda/spectral/secular.cuh"
#include "cuda/window.cuh"

namespace ladnn::cuda::spectral {

/// An offset of zero means that the index has no root.
template <class R>
struct alignas(16) Root {
  R pole, origin, offset, value;
};

/// `z` is the one for which the computed roots are exact. `edge` is in the child's outer row.
template <class R>
struct alignas(16) Row {
  R pole, z, edge, unused;
};

/// `own` is the entry on the diagonal, for a vector without a root.
template <class R>
struct alignas(16) Column {
  R origin, offset, scale, own;
};

/// What only its own index reads: the weight of equal poles in all, and of those before it.
template <class R>
struct alignas(16) Private {
  R value, z, edge, all, before;
};

/// Arrays over the indices of one matrix. `columns[1]` are the left singular vectors.
template <class R>
struct MergeState {
  Pole<R>* poles;
  Root<R>* roots;
  Row<R>* rows;
  Column<R>* columns[2];
  Private<R>* privates;

  LADNN_DEVICE MergeState from(int64_t i) const {
    return {poles + i, roots + i, rows + i, {columns[0] + i, columns[1] + i}, privates + i};
  }
};

struct Node {
  int first, middle, end;

  /// The node of `size` around index i of n. Its right child may be empty.
  LADNN_DEVICE Node(int i, int size, int n)
      : first(i & -size), middle(smaller(first + size / 2, n)), end(smaller(first + size, n)) {}
  LADNN_DEVICE bool merges() const { return middle < end; }
  /// The index of the row that joins two bidiagonal children.
  template <bool kSingular>
  LADNN_DEVICE int joint() const {
    return kSingular && merges() ? middle - 1 : -1;
  }
};

/// Entry i of vector j.
template <bool kSingular, class R>
LADNN_DEVICE R entry_of(const Row<R>& row, const Column<R>& column, int i, int j, int joint,
                        bool left) {
  const R distance = gap<kSingular>(row.pole, column.origin);
  R entry = row.z * lanes::reciprocal(distance - column.offset);
  if (kSingular && left) entry = i == joint ? -1 : entry * row.pole;
  const R plain = distance == 0 && (i < j || i == joint) ? row.z : 0;
  return (column.offset != 0 ? entry : plain) * column.scale + (i == j ? column.own : 0);
}

/// The work of index `i` of one matrix, whose band is scaled to a largest entry near 1. A barrier
/// for the node belongs between any two phases. Whole warps call them: an index from n up only
/// keeps the others company.
template <class R, bool kSingular>
class Merger {
 public:
  LADNN_DEVICE Merger(const MergeState<R>& state, Band<R> band, R scale, int n, int i, Crew crew)
      : state_(state),
        band_(band),
        scale_(scale),
        n_(n),
        i_(smaller(i, n - 1)),
        crew_(crew),
        exists_(i < n),
        writes_(i < n && crew.place == 0) {}

  /// Makes the index a node of its own, and returns its left singular vector.
  LADNN_DEVICE R start() const {
    const R diagonal = band_.diagonal[i_] * scale_;
    if constexpr (kSingular) {
      enter(2, i_ + 1 == n_ ? lanes::abs(diagonal) : 0, 1, 1);
      return i_ + 1 == n_ ? lanes::copysign(R(1), diagonal) : 1;
    } else {
      const R above = i_ > 0 ? band_.off[i_ - 1] : 0, below = i_ + 1 < n_ ? band_.off[i_] : 0;
      enter(2, diagonal - (lanes::abs(above) + lanes::abs(below)) * scale_, 1, 1);
      return 1;
    }
  }

  /// Returns whether the iteration converged.
  LADNN_DEVICE bool find_root(int size) const {
    const Node node(i_, size, n_);
    const int joint = node.joint<kSingular>();
    const R pole = state_.poles[i_].at;
    R weights = 0, all = 0, before = 0, next = kFar;
    crew_.for_each(node.first, node.end, [&](int j) {
      const Pole<R> other = state_.poles[j];
      const R equal = other.at == pole ? other.weight : 0;
      weights += other.weight, all += equal, before += j < i_ || j == joint ? equal : 0;
      next = other.at > pole && other.at < next ? other.at : next;
    });
    weights = crew_.sum(weights), all = crew_.sum(all), before = crew_.sum(before);
    next = crew_.combine(next, [](R a, R b) { return a < b ? a : b; });
    if (i_ == joint) before = 0;

    const bool live = pole != kFar, leads = exists_ && live && before == 0;
    const SecularRoot<R, kSingular> root(state_.poles, node.first, node.end, crew_, leads, pole,
                                         next, next != kFar, weights);
    if (writes_) {
      Private<R>& own = state_.privates[i_];
      own.all = all, own.before = before;
      state_.roots[i_] = leads ? Root<R>{pole, root.origin, root.offset, root.value()}
                               : Root<R>{pole, pole, 0, live ? pole : own.value};
    }
    return root.converged;
  }

  /// Loewner's formula, with each root over its own pole so that the product stays in range.
  LADNN_DEVICE void correct_z(int size) const {
    const Node node(i_, size, n_);
    const R pole = state_.poles[i_].at;
    R product = 1, nearest = 0;
    crew_.for_each(node.first, node.end, [&](int j) {
      const Root<R> root = state_.roots[j];
      const R to_root = gap<kSingular>(root.origin, pole) + root.offset;
      const R to_pole = gap<kSingular>(root.pole, pole);
      product *= root.offset != 0 && to_pole != 0 ? to_root * lanes::reciprocal(to_pole) : 1;
      nearest += to_pole == 0 ? to_root : 0;
    });
    product = crew_.combine(product, [](R a, R b) { return a * b; });
    nearest = crew_.sum(nearest);
    if (!writes_) return;
    const Private<R> own = state_.privates[i_];
    const R ratio = pole != kFar ? product * nearest * lanes::reciprocal(own.all) : 0;
    state_.rows[i_] = {pole, own.z * lanes::square_root(ratio), own.edge, 0};
  }

  /// Normalises the index's vectors, and readies it for the next merge.
  LADNN_DEVICE void find_vectors(int size, bool with_left) const {
    const Node node(i_, size, n_);
    const int joint = node.joint<kSingular>();
    const Root<R> root = state_.roots[i_];
    const Private<R> own = state_.privates[i_];
    const Column<R> unit{root.origin, 0, 0, 1};
    Column<R> right{root.origin, root.offset, root.offset, 0};
    if (root.offset == 0 && root.pole == kFar) right = unit;
    if (root.offset == 0 && root.pole != kFar) {
      const R inverse = lanes::reciprocal(own.z);
      right.scale = 1, right.own = -own.before * inverse * (state_.rows[i_].z * inverse);
    }
    Column<R> left = root.offset == 0 && root.pole == 0 ? unit : right;
    if (root.offset != 0) left.scale *= lanes::reciprocal(root.value);

    R squares = 0, left_squares = 0, edges[2] = {};
    LADNN_UNROLL
    for (int child = 0; child < 2; ++child) {
      crew_.for_each(child ? node.middle : node.first, child ? node.end : node.middle, [&](int j) {
        const Row<R> row = state_.rows[j];
        const R entry = entry_of<kSingular>(row, right, j, i_, joint, false);
        squares = lanes::add_abs2(squares, entry);
        edges[child] = lanes::fma(row.edge, entry, edges[child]);
        if constexpr (kSingular) {
          left_squares =
              lanes::add_abs2(left_squares, entry_of<true>(row, left, j, i_, joint, true));
        }
      });
    }
    const auto normalise = [&](Column<R> column, R sum, int side) {
      const R inverse = lanes::rsqrt(crew_.sum(sum));
      column.scale *= inverse, column.own *= inverse;
      if (writes_) state_.columns[side][i_] = column;
      return inverse;
    };
    if (kSingular && with_left) normalise(left, left_squares, 1);
    const R inverse = normalise(right, squares, 0);
    const R top = crew_.sum(edges[0]) * inverse, bottom = crew_.sum(edges[1]) * inverse;
    sync_warp();
    enter(2 * size, root.value, top, bottom);
  }

  /// The index's place among all values: ascending, or for singular values descending.
  LADNN_DEVICE int rank() const {
    const R value = state_.roots[i_].value;
    int ahead = 0;
    crew_.for_each(0, n_, [&](int j) {
      const R other = state_.roots[j].value;
      ahead += (other == value ? j < i_ : (other > value) == kSingular) ? 1 : 0;
    });
    return crew_.sum(ahead);
  }

  LADNN_DEVICE bool writes() const { return writes_; }

 private:
  static constexpr R kNegligible = lanes::kEpsilon<R>, kGrid = lanes::kEpsilon<R> / 2;
  /// Beyond every root: the pole of an index that takes no part.
  static constexpr R kFar = 1024;

  /// Takes a value, and the ends of its vector, into the node of `size`.
  LADNN_DEVICE void enter(int size, R value, R top, R bottom) const {
    if (!writes_) return;
    const Node node(i_, size, n_);
    const bool above = i_ < node.middle;
    R z = 0;
    bool live = false;
    if (node.merges()) {
      const R link = (kSingular && above ? band_.diagonal : band_.off)[node.middle - 1] * scale_;
      const R end = above ? bottom : top;
      live = lanes::abs(link * end) > kNegligible;
      const R share = lanes::square_root(lanes::abs(link));
      z = end * (kSingular ? link : above ? share : lanes::copysign(share, link));
    }
    // Without this pole, the left null vector would have no formula.
    if (!live && i_ == node.joint<kSingular>()) z = kNegligible, live = true;
    state_.poles[i_] =
        live ? Pole<R>{std::rint(value * (1 / kGrid)) * kGrid, z * z} : Pole<R>{kFar, 0};
    Private<R>& own = state_.privates[i_];
    own.value = value, own.z = live ? z : 0, own.edge = above ? top : bottom;
  }

  MergeState<R> state_;
  Band<R> band_;
  R scale_;
  int n_, i_;
  Crew crew_;
  bool exists_, writes_;
};

}  // namespace ladnn::cuda::spectral
