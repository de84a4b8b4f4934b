// Householder tridiagonalisation with one exchange between blocks for each column. The sweep
// multiplies by the column's tail before its norm is known, and the reflector's scale is applied
// afterwards, so one reduction serves both. Every block repeats the work on vectors.
//
// Reflector k goes to column k + 1, after an identity, so that together they are of order n.
#include "cuda/launch.cuh"
#include "cuda/spectral/panel.cuh"
#include "lanes/reflector.h"

namespace ladnn::cuda::spectral {
namespace {

using lanes::conj;

/// In step k, x is column k from row k + 2 on. The update that is still to come is p q^H + q p^H.
template <class T, Holder kHolder>
class Tridiagonaliser {
  using R = Real<T>;
  /// |x|^2, and x^H A x.
  using Sums = lanes::Complex<R>;
  static constexpr bool kInPanels = kHolder == Holder::Device;

 public:
  LADNN_DEVICE explicit Tridiagonaliser(const typename Reduction<T>::Job& job)
      : share_(job), job_(job), n_(job.stage.cols) {}

  LADNN_DEVICE void run() {
    for (int matrix = share_.team; matrix < job_.count; matrix += job_.stage.teams) {
      start(matrix);
      LADNN_NO_UNROLL
      for (int k = 0; k + 1 < n_; ++k) {
        const bool handing_over = k == job_.stage.steps;
        // Exchanges must alternate between the two mailboxes, from one matrix to the next too.
        if (!handing_over) ++step_;
        const int first = share_.columns_before(k + 1);
        const auto factors = [&](int c) {
          const int j = share_.index_of(c);
          return Couple<T>{conj(share_.q[j]), conj(share_.p[j])};
        };
        if constexpr (kInPanels) {
          panel().extend(k, first, factors);
          if (handing_over) {
            panel().hand_over();
            break;
          }
          panel().post(k, k + 1, step_, [&](int e) { return panel_slot(e); });
          share_.sweep(k + 1, first, k % 2, NoUpdate{});
        } else {
          share_.sweep(handing_over ? k : k + 1, first, false, factors);
          if (handing_over) {
            share_.store(first);
            break;
          }
        }
        const T head = note(kHead);
        const int givers = gather(k, first);
        sync_block();
        if (has_entries(k)) reflect(k, head, givers);
        sync_block();
      }
      sync_block();
    }
  }

 private:
  enum Note { kHead, kNextDiagonal, kNextProduct, kSums = 4 };

  LADNN_DEVICE T& note(Note which) const { return share_.notes[which]; }
  LADNN_DEVICE BlockSum<Sums> sums() const { return {reinterpret_cast<Sums*>(&note(kSums))}; }
  LADNN_DEVICE bool has_entries(int k) const { return k + 1 + warp_index() * kWarpSize < n_; }
  LADNN_DEVICE void set_x(int k, int j, T entry) const {
    if (j == k + 1) note(kHead) = entry;
    share_.x[j] = lanes::select(j > k + 1, entry, lanes::zero<T>());
  }

  // Column 0 may hold a reflector already, so its mirror image is read.
  LADNN_DEVICE void start(int matrix) {
    share_.load(matrix);
    origin_ = int64_t{matrix} * job_.n + job_.stage.first;
    matrix_ = matrix;
    for (int j = 1 + thread_index(); j < n_; j += thread_count()) {
      set_x(0, j, conj(*share_.in_global(j)));
    }
    if (job_.stage.first == 0 && share_.rank == 0 && thread_index() == 0) {
      job_.band.diagonal[origin_] = lanes::real(*share_.corner);
      job_.left_tau[origin_] = lanes::zero<T>();
    }
    sync_block();
  }

  /// A letter for each column, in the order of the blocks, and then one for each vector of a panel.
  LADNN_DEVICE Slot<Couple<T>> slot(int i) const {
    return Slot<Couple<T>>::in(share_.mailbox(Form::Tridiagonal, step_), i);
  }
  LADNN_DEVICE Slot<Couple<T>> panel_slot(int e) const { return slot(n_ + share_.blocks + e); }
  LADNN_DEVICE Panel<T> panel() const { return {share_, matrix_}; }

  LADNN_DEVICE Couple<T> as_swept(int k, int first, int c) const {
    return {conj(share_.column(c)[k + 1]), conj(share_.product(c - first))};
  }

  /// Posts each column's results, less what the panel has taken from it.
  LADNN_DEVICE void post_corrected(int k, int first, int own_slots) const {
    const auto post = [&](int c, Couple<T> owed) {
      const Couple<T> swept = as_swept(k, first, c);
      slot(own_slots + c)
          .post({swept.first - conj(owed.first), swept.second - conj(owed.second)}, step_);
    };
    panel().collect(
        k, first, step_, [&](int e) { return panel_slot(e); }, post);
  }

  /// Brings column k + 1 into p and A x into q. By symmetry, entry j of both comes from column j.
  /// Returns how many threads added to `sums`.
  LADNN_DEVICE int gather(int k, int first) const {
    Sums own{0, 0};
    const auto deliver = [&](int j, Couple<T> pair) {
      const T x = share_.x[j];
      own = {lanes::add_abs2(own.re, x), own.im + lanes::real(conj(x) * pair.second)};
      share_.p[j] = pair.first, share_.q[j] = pair.second;
      if (j == k + 1) note(kNextDiagonal) = pair.first, note(kNextProduct) = pair.second;
    };
    int givers = n_ - k - 1;
    if constexpr (kHolder == Holder::Block) {
      LADNN_NO_UNROLL
      for (int j = k + 1 + thread_index(); j < n_; j += thread_count()) {
        deliver(j, as_swept(k, first, j));
      }
    } else {
      // A block's letters lie together, so that they cross the device as few writes.
      const int least = share_.over_blocks(k + 1), each = job_.stage.most_columns - least;
      const int own_slots = share_.rank * each - least;
      if constexpr (kInPanels) {
        post_corrected(k, first, own_slots);
      } else {
        LADNN_NO_UNROLL
        for (int c = first + thread_index(); c < share_.columns; c += thread_count()) {
          slot(own_slots + c).post(as_swept(k, first, c), step_);
        }
      }
      const Quotient over_each(each);
      const auto index_of = [&](int i) {
        const int block = over_each(i);
        return (i - block * each + least) * share_.blocks + block;
      };
      givers = share_.blocks * each;
      receive<Couple<T>>(
          0, givers, step_,
          [&](int i) { return k < index_of(i) && index_of(i) < n_ ? slot(i) : Slot<Couple<T>>{}; },
          [&](int i, Couple<T> pair) { deliver(index_of(i), pair); });
    }
    if (warp_index() * kWarpSize < givers) sums().give(own);
    return givers;
  }

  /// Sets p to the reflector v, q to tau A v - |tau|^2 (v^H A v) v / 2, and x for the next step.
  LADNN_DEVICE void reflect(int k, T head, int givers) const {
    const Sums total = sums().total(givers);
    const lanes::Reflector<T> h(head, total.re);
    const R diagonal = lanes::real(note(kNextDiagonal));
    const T scaled_product = h.scale * note(kNextProduct);
    const R quadratic =
        diagonal + 2 * lanes::real(scaled_product) + lanes::abs2(h.scale) * total.im;
    const T shift(R(-0.5) * lanes::abs2(h.tau) * quadratic);
    const T first_w = lanes::mul_add(h.tau, T(diagonal) + scaled_product, shift);
    const bool keeper = share_.keeps(k + 1);
    T* stored = share_.in_global(k + 1);
    LADNN_NO_UNROLL
    for (int j = k + 1 + thread_index(); j < n_; j += thread_count()) {
      const T next = share_.p[j];
      const T v = lanes::select(j == k + 1, lanes::constant<T>(1), h.scale * share_.x[j]);
      const T w = lanes::mul_add(h.tau, lanes::mul_add(h.scale, share_.q[j], next), shift * v);
      share_.p[j] = v, share_.q[j] = w;
      set_x(k + 1, j, lanes::mul_add(-v, conj(first_w), next) - w);
      if (keeper) stored[j] = v;
    }
    if (keeper && thread_index() == 0) {
      job_.band.off[origin_ + k] = h.beta;
      job_.band.diagonal[origin_ + k + 1] = diagonal - 2 * lanes::real(first_w);
      job_.left_tau[origin_ + k + 1] = h.tau;
    }
  }

  Share<T, kHolder> share_;
  const typename Reduction<T>::Job& job_;
  const int n_;
  int64_t origin_ = 0;
  int matrix_ = 0;
  uint32_t step_ = 0;
};

template <class T, Holder kHolder>
__global__ void __launch_bounds__(kMostThreads, kBlocksToFit<T, kHolder>)
    tridiagonal_stage(const __grid_constant__ typename Reduction<T>::Job job) {
  Tridiagonaliser<T, kHolder>(job).run();
}

constexpr int kSide = kWarpSize, kMirrorThreads = 128;

/// Fills the upper triangle from the lower one, a tile for each block.
template <class T>
__global__ void mirror_tiles(Matrices<T> padded, int tiles) {
  const int64_t n = padded.cols, leading = padded.rows;
  const int row = block_index() % tiles * kSide, col = block_index() / tiles % tiles * kSide;
  if (row < col) return;
  T* a = padded.data + block_index() / tiles / tiles * n * leading;
  T* tile = shared_memory<T>();
  const int lane = lane_index(), step = kMirrorThreads / kWarpSize;
  LADNN_UNROLL
  for (int turn = 0; turn < kSide; turn += step) {
    const int j = turn + warp_index();
    if (col + j < row + lane && row + lane < n) {
      tile[j * (kSide + 1) + lane] = a[(col + j) * leading + row + lane];
    }
  }
  sync_block();
  LADNN_UNROLL
  for (int turn = 0; turn < kSide; turn += step) {
    const int i = turn + warp_index();
    if (col + lane < row + i && row + i < n) {
      a[(row + i) * leading + col + lane] = conj(tile[lane * (kSide + 1) + i]);
    }
  }
}

}  // namespace

template <class T>
void Reduction<T>::tridiagonalise() const {
  const int64_t tiles = ceil_div(padded_.cols, kSide);
  launch(backend_, mirror_tiles<T>,
         {padded_.batch.size() * tiles * tiles, kMirrorThreads, sizeof(T) * kSide * (kSide + 1)},
         padded_, static_cast<int>(tiles));
  run_stages({tridiagonal_stage<T, Holder::Block>, tridiagonal_stage<T, Holder::Team>,
              tridiagonal_stage<T, Holder::Device>});
}

template void Reduction<float>::tridiagonalise() const;
template void Reduction<double>::tridiagonalise() const;
template void Reduction<lanes::Complex<float>>::tridiagonalise() const;
template void Reduction<lanes::Complex<double>>::tridiagonalise() const;

}  // namespace ladnn::cuda::spectral
