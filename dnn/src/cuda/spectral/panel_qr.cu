// Householder QR of a few large matrices. A team of resident blocks holds a panel in shared memory,
// a band of rows each, and needs one sum across the team for each column. Matrix products then take
// the other columns through the panel's reflectors.
#include <bit>

#include "cuda/spectral/algorithms.h"
#include "cuda/spectral/crossovers.h"
#include "cuda/spectral/reflector_groups.h"
#include "cuda/spectral/sums.cuh"
#include "cuda/staging/copy.h"
#include "lanes/reflector.h"

namespace ladnn::cuda::spectral {
namespace {

constexpr int kThreads = 512, kNarrowestPanel = 16, kWidestPanel = 128;
constexpr int kLeastRows = 256, kLeastRowsInBand = 32;

template <class T>
struct PanelJob {
  /// `v` takes the reflectors with their zeros and ones, and zeros after them.
  Matrices<T> a, v, tau;
  int count, teams, blocks, band;
  uint64_t* mail;

  /// A block has its rows of the panel, u and x; then the totals, the multiples and `add_up`'s
  /// room.
  static int64_t shared_elements(int64_t band, int width, int blocks) {
    return (width + 2) * (band + kPackSize<T>)+int64_t{4} * width + blocks;
  }
  /// Even and odd steps each have a mailbox.
  static LADNN_PORTABLE int64_t mailbox_words(int width, int blocks) {
    return int64_t{blocks + 2} * width * Letter<T>::kWords;
  }
};

/// In step k, x is column k from row k + 1 on. Each later column is still to lose its multiple of
/// u, the reflector before.
template <class T>
class PanelFactoriser {
  static constexpr int kPack = kPackSize<T>;

 public:
  LADNN_DEVICE explicit PanelFactoriser(const PanelJob<T>& job)
      : job_(job),
        rank_(block_index() % job.blocks),
        team_(block_index() / job.blocks),
        top_(rank_ * job.band),
        cols_(static_cast<int>(job.a.cols)),
        width_(static_cast<int>(job.v.cols)),
        columns_{blocked::block_memory<T>(), blocked::pitch_for<T>(job.band)},
        u_(columns_[width_]),
        x_(columns_[width_ + 1]),
        multiples_(columns_[width_ + 2]),
        totals_(reinterpret_cast<Couple<T>*>(multiples_ + width_)) {}

  LADNN_DEVICE void run() const {
    const auto pivots = static_cast<int>(job_.tau.cols);
    TeamSum<T> sum{nullptr, width_, job_.blocks, rank_, Quotient(job_.blocks), 0};
    for (int matrix = team_; matrix < job_.count; matrix += job_.teams) {
      load(matrix);
      T* const tau = job_.tau.at(matrix);
      LADNN_NO_UNROLL
      for (int k = 0; k < pivots; ++k) {
        ++sum.step;
        sum.mail = job_.mail +
                   PanelJob<T>::mailbox_words(width_, job_.blocks) * (2 * team_ + sum.step % 2);
        sweep(k, [&](int c, T product) {
          sum.post_part(c, product);
          if (top_ <= k && k < top_ + job_.band) sum.post_second(c, columns_[c][k - top_]);
        });
        sum.add_up(k, cols_, multiples_ + 3 * width_);
        sum.collect(k, cols_, [&](int c, Couple<T> pair) { totals_[c] = pair; });
        sync_block();
        reflect(k, tau);
        sync_block();
      }
      sweep(pivots, [](int /*c*/, T /*product*/) {});
      sync_block();
      store(matrix, pivots);
      sync_block();
    }
  }

 private:
  LADNN_DEVICE Window<T> own_rows(const Matrices<T>& view, int matrix) const {
    return whole(view, matrix).block(top_, 0, job_.band, INT32_MAX);
  }

  LADNN_DEVICE void load(int matrix) const {
    for (T* entry = columns_.data + thread_index(); entry < multiples_ + width_;
         entry += kThreads) {
      *entry = lanes::zero<T>();
    }
    sync_block();
    columns_.fetch(own_rows(job_.a, matrix).transposed());
    blocked::await_copies();
    sync_block();
    for (int i = thread_index(); i < job_.band; i += kThreads) {
      x_[i] = lanes::select(top_ + i > 0, columns_[0][i], lanes::zero<T>());
    }
    sync_block();
  }

  LADNN_DEVICE void store(int matrix, int pivots) const {
    columns_.store(own_rows(job_.a, matrix).transposed());
    blocked::for_each_entry(own_rows(job_.v, matrix), [&](int i, int c, T& entry) {
      entry = c < pivots && top_ + i > c ? columns_[c][i] : lanes::constant<T>(top_ + i == c);
    });
  }

  /// Updates each column from k on, and calls `found(c, x^H times these rows of it)` in one thread.
  template <class Found>
  LADNN_DEVICE void sweep(int k, Found found) const {
    const int packs = job_.band / kPack;
    const int spare = log2_above(kThreads) - log2_above(cols_ - k);
    const int width = larger(2, smaller(smaller(5, spare), log2_above(packs)));
    const int place = lane_index() & ((1 << width) - 1);
    LADNN_NO_UNROLL
    for (int turn = k + ((thread_index() & -kWarpSize) >> width); turn < cols_;
         turn += kThreads >> width) {
      const int c = turn + (lane_index() >> width);
      T dot = lanes::zero<T>();
      if (c < cols_) dot = update_column(c, place, packs, 1 << width);
      for (int bit = 1; bit < 1 << width; bit *= 2) dot = dot + shuffle_xor(dot, bit);
      sync_warp();
      if (place == 0 && c < cols_) found(c, dot);
    }
  }

  /// Reads ahead of its writes, which the compiler cannot know to be safe.
  LADNN_DEVICE T update_column(int c, int first, int end, int stride) const {
    constexpr int kAhead = 3;
    Pack<T>* const column = packs_of(columns_[c]);
    const T multiple = -multiples_[c];
    T dot = lanes::zero<T>();
    LADNN_NO_UNROLL
    for (int i = first; i < end; i += kAhead * stride) {
      Pack<T> updated[kAhead] = {};
      LADNN_UNROLL
      for (int turn = 0; turn < kAhead; ++turn) {
        const int at = i + turn * stride;
        if (at >= end) continue;
        updated[turn] = add_multiple(packs_of(u_)[at], multiple, column[at]);
        dot = add_products(packs_of(x_)[at], updated[turn], dot);
      }
      LADNN_UNROLL
      for (int turn = 0; turn < kAhead; ++turn) {
        if (i + turn * stride < end) column[i + turn * stride] = updated[turn];
      }
    }
    return dot;
  }

  /// Finishes column k, and brings the next up to date, which makes it x.
  LADNN_DEVICE void reflect(int k, T* tau) const {
    if ((thread_index() & -kWarpSize) >= larger(job_.band, cols_ - k)) return;
    const lanes::Reflector<T> h(totals_[k].second, lanes::real(totals_[k].first));
    const auto multiple_of = [&](int c) {
      const auto [product, top] = totals_[c];
      return lanes::conj(h.tau) * lanes::mul_add(lanes::conj(h.scale), product, top);
    };
    if (const int c = k + 1 + thread_index(); c < cols_) {
      multiples_[c] = lanes::select(c > k + 1, multiple_of(c), lanes::zero<T>());
    }
    const bool goes_on = k + 1 < cols_;
    const T next = multiple_of(goes_on ? k + 1 : k);
    LADNN_NO_UNROLL
    for (int i = thread_index(); i < job_.band; i += kThreads) {
      const int row = top_ + i;
      const T u = lanes::select(row == k, lanes::constant<T>(1), h.scale * x_[i]);
      const T entry = lanes::mul_add(-u, next, columns_[k + 1][i]);
      if (row >= k) columns_[k][i] = lanes::select(row == k, T(h.beta), u);
      if (goes_on) columns_[k + 1][i] = entry;
      u_[i] = u, x_[i] = lanes::select(row > k + 1, entry, lanes::zero<T>());
    }
    if (rank_ == 0 && thread_index() == 0) tau[k] = h.tau;
  }

  const PanelJob<T>& job_;
  const int rank_, team_, top_, cols_, width_;
  const blocked::Rows<T> columns_;
  T *const u_, *const x_, *const multiples_;
  /// Each column's product with x, and its entry in row k.
  Couple<T>* const totals_;
};

template <class T>
__global__ void __launch_bounds__(kThreads, 1)
    factor_panel(const __grid_constant__ PanelJob<T> job) {
  PanelFactoriser<T>(job).run();
}

template <class T>
class InPanels {
 public:
  static const char* decline(const Problem& problem) {
    if (problem.rows() < kLeastRows || problem.cols() <= crossovers::kLargestSmallSide) {
      return "it takes at least 256 rows and 33 columns";
    }
    return width_for(problem) < kNarrowestPanel ? "16 columns must fit the device's shared memory"
                                                : nullptr;
  }
  static BatchRange preferred(const Problem& problem) {
    return crossovers::householder_in_panels(problem);
  }

  InPanels(const Problem& problem, WorkspaceBundle& bundle)
      : problem_(problem),
        backend_(backend_of(problem)),
        width_(width_for(problem)),
        status_(bundle, problem.batch()),
        scaling_(staging::Scaling::per_column(bundle, problem.cols(), problem.batch(),
                                              staging::Scaling::Target::Unit)),
        a_(take_aligned(bundle, problem.cols())),
        v_(take_aligned(bundle, width_)),
        // Teams of one need the most mail.
        mail_(bundle.take<uint64_t>(backend_.limits().multiprocessors, 2,
                                    PanelJob<T>::mailbox_words(width_, 1))),
        group_(problem, bundle, problem.batch(), width_, 1, problem.cols(), true) {}

  void run() const {
    status_.clear(backend_);
    staging::load(backend_, problem_.input<T>(0), a_, {.scaling = scaling_, .status = status_});
    for (int64_t first = 0; first < problem_.min_side(); first += width_) {
      const int64_t rows = a_.rows - first, cols = std::min<int64_t>(width_, a_.cols - first);
      const Matrices<T> v = staging::block(v_, 0, 0, rows, width_);
      const Matrices<T> tau =
          staging::block(problem_.output<T>(1), 0, first, 1, std::min(rows, cols));
      factor(staging::block(a_, first, first, rows, cols), v, tau);
      if (first + cols == a_.cols) break;
      group_.prepare(v, tau);
      group_.apply(0, v, staging::block(a_, first, first + cols, rows, a_.cols - first - cols));
    }
    staging::store(backend_, a_, problem_.output<T>(0),
                   {.scaling = scaling_.inverse().within(Part::upper()), .status = status_});
    staging::finish(problem_, status_);
  }

 private:
  static int64_t whole_packs(int64_t rows) { return ceil_div(rows, kPackSize<T>) * kPackSize<T>; }
  /// The most rows of a panel that a block holds.
  static int64_t most_rows(const DeviceLimits& limits, int width) {
    const int64_t room = limits.shared_bytes_per_block / static_cast<int64_t>(sizeof(T)) -
                         PanelJob<T>::shared_elements(0, width, limits.multiprocessors);
    return room / (width + 2) / kPackSize<T> * kPackSize<T>;
  }
  static int width_for(const Problem& problem) {
    const DeviceLimits& limits = backend_of(problem).limits();
    auto width = static_cast<int>(std::bit_ceil(std::min<uint64_t>(problem.cols(), kWidestPanel)));
    while (width >= kNarrowestPanel &&
           most_rows(limits, width) * limits.multiprocessors < problem.rows())
      width /= 2;
    return width;
  }

  Matrices<T> take_aligned(WorkspaceBundle& bundle, int64_t cols) const {
    const int64_t rows = problem_.rows();
    return staging::block(
        staging::take_column_major<T>(bundle, whole_packs(rows), cols, problem_.batch()), 0, 0,
        rows, cols);
  }

  void factor(const Matrices<T>& a, const Matrices<T>& v, const Matrices<T>& tau) const {
    const DeviceLimits& limits = backend_.limits();
    const int64_t count = problem_.batch_size(), most = most_rows(limits, width_);
    const int64_t teams =
        ceil_div(count, ceil_div(count, limits.multiprocessors / ceil_div(a.rows, most)));
    const int64_t band = std::max(whole_packs(ceil_div(a.rows, limits.multiprocessors / teams)),
                                  std::min<int64_t>(kLeastRowsInBand, most));
    const auto blocks = static_cast<int>(ceil_div(a.rows, band));
    check_cuda(
        cudaMemsetAsync(mail_, 0,
                        sizeof(uint64_t) * teams * 2 * PanelJob<T>::mailbox_words(width_, blocks),
                        backend_.stream()),
        "clear the mail");
    launch(backend_, factor_panel<T>,
           {.blocks = teams * blocks,
            .threads = kThreads,
            .shared_bytes = sizeof(T) * PanelJob<T>::shared_elements(band, width_, blocks),
            .cooperative = true},
           {a, v, tau, static_cast<int>(count), static_cast<int>(teams), blocks,
            static_cast<int>(band), mail_});
  }

  const Problem& problem_;
  const CudaBackend& backend_;
  int width_;
  staging::Status status_;
  staging::Scaling scaling_;
  Matrices<T> a_, v_;
  uint64_t* mail_;
  ReflectorGroups<T> group_;
};

}  // namespace

Algorithms householder_algorithms() {
  return {algorithm<InPanels>("panels", Attribute::CAPTURABLE)};
}

}  // namespace ladnn::cuda::spectral
