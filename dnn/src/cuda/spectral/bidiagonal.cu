// Householder bidiagonalisation. Both products of a step use vectors that are not normalised yet.
// The one from the left stays within a column. The one from the right is summed across the blocks:
// each adds up some of its rows, and all read the totals.
//
// Right reflector k goes to column k + 1 of its matrix, after an identity.
#include "cuda/spectral/single_pass.cuh"
#include "lanes/reflector.h"

namespace ladnn::cuda::spectral {
namespace {

using lanes::conj;

/// In step k, x is column k from row k + 1 on. With the reflectors u and v, the update that is
/// still to come is u y + z v^H: p is u, q is z, and each column has its entries of y and v^H.
template <class T, Holder kHolder>
class Bidiagonaliser {
  using R = Real<T>;
  static constexpr int kPack = kPackSize<T>;
  static constexpr bool kAlone = kHolder == Holder::Block, kInPanels = kHolder == Holder::Device;
  using Factors = ColumnFactors<T>;

 public:
  LADNN_DEVICE explicit Bidiagonaliser(const typename Reduction<T>::Job& job)
      : share_(job),
        job_(job),
        m_(job.stage.rows),
        n_(job.stage.cols),
        factors_(reinterpret_cast<Factors*>(share_.notes + job.stage.factors_at)) {}

  LADNN_DEVICE void run() {
    for (int matrix = share_.team; matrix < job_.count; matrix += job_.stage.teams) {
      start(matrix);
      LADNN_NO_UNROLL
      for (int k = 0;; ++k) {
        const bool handing_over = k == job_.stage.steps;
        const int first = share_.columns_before(handing_over ? k : k + 1);
        if (!handing_over) ++step_;
        if constexpr (kInPanels) {
          step_in_panel(Panel<T>(share_, matrix), k, first);
        } else {
          share_.sweep(k, first, false, [&](int c) { return factors_[c].both(); });
        }
        if (handing_over) {
          share_.store(first);
          break;
        }
        reflect_column(k, first);
        sync_block();
        if (k + 1 == n_) {
          store_left(k);
          break;
        }
        if constexpr (!kInPanels) {
          multiply_by_row(k);
          sync_block();
        }
        if constexpr (!kAlone) exchange(k, first);
        store_left(k);
        reflect_row(k, first);
        sync_block();
      }
      sync_block();
    }
  }

 private:
  enum Note { kColumnHead, kRowHead, kSums = 4 };

  LADNN_DEVICE T& note(Note which) const { return share_.notes[which]; }
  LADNN_DEVICE BlockSum<R> norm() const { return {reinterpret_cast<R*>(&note(kSums))}; }
  LADNN_DEVICE bool has_rows_from(int row) const { return row + warp_index() * kWarpSize < m_; }

  /// Sets x for step k to `entry(i)`.
  template <class Entry>
  LADNN_DEVICE void set_x(int k, Entry entry) const {
    R squares = 0;
    LADNN_NO_UNROLL
    for (int i = k + thread_index(); i < m_; i += thread_count()) {
      T value = entry(i);
      if (i == k) note(kColumnHead) = value, value = lanes::zero<T>();
      share_.x[i] = value;
      squares = lanes::add_abs2(squares, value);
    }
    norm().give(squares);
  }

  LADNN_DEVICE void start(int matrix) {
    share_.load(matrix);
    origin_ = int64_t{matrix} * job_.n + job_.stage.first;
    set_x(0, [&](int i) { return share_.corner[i]; });
    if (job_.stage.first == 0 && share_.rank == 0) {
      for (int j = thread_index(); j < n_; j += thread_count()) right(0)[j] = lanes::zero<T>();
      if (thread_index() == 0) job_.right_tau[origin_] = lanes::zero<T>();
    }
    sync_block();
  }

  LADNN_DEVICE T* right(int j) const {
    return job_.right + (origin_ + j) * job_.n + job_.stage.first;
  }

  LADNN_DEVICE lanes::Reflector<T> left_reflector(int k) const {
    return {note(kColumnHead), norm().total(m_ - k)};
  }

  /// Stands for the sweep, for y and the new row k, and for `multiply_by_row`.
  LADNN_DEVICE void step_in_panel(const Panel<T>& panel, int k, int first) const {
    const SinglePass<T> pass(share_, panel, team_sum(), factors_, k, first);
    pass.take_in_last_step();
    if (k == job_.stage.steps) return panel.hand_over();
    pass.multiply(left_reflector(k));
  }

  /// Finds u, y and the new row k.
  LADNN_DEVICE void reflect_column(int k, int first) const {
    if (!has_rows_from(k)) return;
    const lanes::Reflector<T> h = left_reflector(k);
    LADNN_NO_UNROLL
    for (int c = first + thread_index(); !kInPanels && c < share_.columns; c += thread_count()) {
      const T top = share_.column(c)[k];
      const Factors f = Factors::of(h, top, share_.product(c - first));
      factors_[c] = f;
      if (kAlone && c == first) note(kRowHead) = f.right;
    }
    LADNN_NO_UNROLL
    for (int i = k + thread_index(); i < m_; i += thread_count()) {
      share_.p[i] = lanes::select(i == k, lanes::constant<T>(1), h.scale * share_.x[i]);
    }
    if (share_.keeps(k) && thread_index() == 0) {
      job_.band.diagonal[origin_ + k] = h.beta;
      job_.left_tau[origin_ + k] = h.tau;
    }
  }

  // After the exchange, since until then another block may be reading column 0.
  LADNN_DEVICE void store_left(int k) const {
    if (!share_.keeps(k)) return;
    T* stored = share_.in_global(k);
    LADNN_NO_UNROLL
    for (int i = k + 1 + thread_index(); i < m_; i += thread_count()) stored[i] = share_.p[i];
  }

  /// The reflected columns from k + 2 on, times the conjugate of their row k, as `slices_` partial
  /// sums in q. Entry k is the square of that row's norm.
  LADNN_DEVICE void multiply_by_row(int k) {
    constexpr int kLeastColumns = 4, kMostSlices = 8;
    const int first = share_.columns_before(k + 2), top = k / kPack;
    const int width =
        smaller(larger(3, log2_above(share_.packs - top)), log2_above(thread_count()));
    const int slice = thread_index() >> width;
    slices_ = larger(1, smaller(smaller(thread_count() >> width, kMostSlices),
                                (share_.columns - first) / kLeastColumns));
    slice_pitch_ = kPack << width;
    if (slice >= slices_) return;
    LADNN_NO_UNROLL
    for (int i = top + (thread_index() & ((1 << width) - 1)); i < share_.packs; i += 1 << width) {
      const Pack<T> u = packs_of(share_.p)[i];
      Pack<T> sums{};
      // Backwards, so that the cache still has the columns that the sweep took last.
      LADNN_UNROLL_BY_FOUR
      for (int c = share_.columns - 1 - slice; c >= first; c -= slices_) {
        const Pack<T> a = packs_of(share_.column(c))[i];
        const Factors f = factors_[c];
        LADNN_UNROLL
        for (int r = 0; r < kPack; ++r) {
          sums.items[r] = lanes::mul_add(lanes::mul_add(-u.items[r], f.left, a.items[r]),
                                         conj(f.right), sums.items[r]);
        }
      }
      packs_of(share_.q + slice * slice_pitch_)[i] = sums;
    }
  }

  LADNN_DEVICE T row_product(int i) const {
    T sum = share_.q[i];
    LADNN_NO_UNROLL
    for (int slice = 1; slice < slices_; ++slice) sum = sum + share_.q[slice * slice_pitch_ + i];
    return sum;
  }
  /// Entry i of this block's column c, reflected from the left.
  LADNN_DEVICE T reflected(int c, int i) const {
    return lanes::mul_add(-share_.p[i], factors_[c].left, share_.column(c)[i]);
  }

  LADNN_DEVICE TeamSum<T> team_sum() const {
    return {share_.mailbox(Form::Bidiagonal, step_),
            share_.letter_pitch(),
            share_.blocks,
            share_.rank,
            share_.over_blocks,
            step_};
  }

  /// Leaves the whole product in q, and the reflected column k + 1 in x.
  LADNN_DEVICE void exchange(int k, int first) {
    const TeamSum<T> sum = team_sum();
    const bool keeper = share_.keeps(k + 1);
    LADNN_NO_UNROLL
    for (int i = k + thread_index(); i < m_; i += thread_count()) {
      sum.post_part(i, row_product(i));
      if (keeper) sum.post_second(i, reflected(first, i));
    }
    sum.add_up(k, m_, share_.x);
    sync_block();

    // The sweep reads x in whole packs.
    if (const int i = thread_index(); i < kPack) {
      if (k / kPack * kPack + i <= k) share_.x[k / kPack * kPack + i] = lanes::zero<T>();
      if (m_ + i < share_.packs * kPack) share_.x[m_ + i] = lanes::zero<T>();
    }
    sum.collect(k, m_, [&](int i, Couple<T> pair) {
      share_.q[i] = pair.first;
      (i == k ? note(kRowHead) : share_.x[i]) = pair.second;
    });
    slices_ = 1;
    sync_block();
  }

  /// Finds v, z and the next x.
  LADNN_DEVICE void reflect_row(int k, int first) const {
    if (!has_rows_from(k + 1)) return;
    const lanes::Reflector<T> g(conj(note(kRowHead)), lanes::real(row_product(k)));
    set_x(k + 1, [&](int i) {
      const T next = kAlone ? reflected(first, i) : share_.x[i];
      const T z = g.tau * lanes::mul_add(g.scale, row_product(i), next);
      share_.q[i] = z;
      return next - z;
    });
    T* stored = right(k + 1);
    LADNN_NO_UNROLL
    for (int c = first + thread_index(); c < share_.columns; c += thread_count()) {
      const int j = share_.index_of(c);
      T& factor = factors_[c].right;
      factor = lanes::select(j == k + 1, lanes::constant<T>(1), conj(g.scale) * factor);
      stored[j] = conj(factor);
    }
    if (share_.keeps(k) && thread_index() == 0) {
      job_.band.off[origin_ + k] = g.beta;
      job_.right_tau[origin_ + k + 1] = g.tau;
    }
  }

  Share<T, kHolder> share_;
  const typename Reduction<T>::Job& job_;
  const int m_, n_;
  Factors* const factors_;
  int64_t origin_ = 0;
  int slices_ = 1, slice_pitch_ = 0;
  uint32_t step_ = 0;
};

template <class T, Holder kHolder>
__global__ void __launch_bounds__(kMostThreads, kBlocksToFit<T, kHolder>)
    bidiagonal_stage(const __grid_constant__ typename Reduction<T>::Job job) {
  Bidiagonaliser<T, kHolder>(job).run();
}

}  // namespace

template <class T>
void Reduction<T>::bidiagonalise() const {
  run_stages({bidiagonal_stage<T, Holder::Block>, bidiagonal_stage<T, Holder::Team>,
              bidiagonal_stage<T, Holder::Device>});
}

template void Reduction<float>::bidiagonalise() const;
template void Reduction<double>::bidiagonalise() const;
template void Reduction<lanes::Complex<float>>::bidiagonalise() const;
template void Reduction<lanes::Complex<double>>::bidiagonalise() const;

}  // namespace ladnn::cuda::spectral
