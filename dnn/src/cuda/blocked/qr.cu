// Householder QR past 32 x 32, with each column scaled by its own power of two. "block" keeps a
// matrix in one block's registers and forms Q there too. "tiled" is right-looking: in each launch
// every block takes its columns through the last panel's reflectors, and the first goes on to
// factor its own as the next panel.
#include <utility>

#include "cuda/blocked/column_block.cuh"
#include "cuda/blocked/common.h"
#include "cuda/blocked/narrow_qr.h"
#include "cuda/blocked/streamed.h"
#include "cuda/launch.cuh"
#include "cuda/staging/status.cuh"

namespace ladnn::cuda::blocked {
namespace {

template <class T>
struct Step {
  QRTask<T> task;
  staging::Ending ending;
  /// For each matrix, the way back from each column's scaling.
  Real<T>* unscales;
  int count;
  /// The last panel had `previous` reflectors from column `top`. This one has `pivots` from
  /// `first`.
  int top, previous, first, pivots;
};

/// Leaves reflector k in line k, and what lies above it in the registers.
template <class T, bool Short>
class PanelFactoriser {
 public:
  /// The diagonal starts at row `offset`.
  LADNN_DEVICE PanelFactoriser(ColumnBlock<T, Short>& block, int offset, int pivots)
      : block_(block), offset_(offset), pivots_(pivots) {}

  template <int Slot = 0>
  LADNN_DEVICE void factor() const {
    const int stop = end(Slot);
    LADNN_NO_UNROLL
    for (int k = begin(Slot); k < stop; ++k) {
      block_.make_reflector(Slot, k, offset_ + k);
      sync_block();
      block_.template reflect<Slot>(k, lanes::conj(block_.notes[k].tau), offset_ + k, k + 1);
    }
    if constexpr (Slot + 1 < ColumnBlock<T, Short>::kSlots) factor<Slot + 1>();
  }

  /// Multiplies columns of the identity by Q. Each is changed only by the reflectors up to its own.
  template <int Slot = ColumnBlock<T, Short>::kSlots - 1>
  LADNN_DEVICE void multiply() const {
    LADNN_NO_UNROLL
    for (int k = end(Slot) - 1; k >= begin(Slot); --k) {
      block_.template reflect<Slot>(k, block_.notes[k].tau, k);
    }
    if constexpr (Slot > 0) multiply<Slot - 1>();
  }

 private:
  LADNN_DEVICE int begin(int slot) const {
    return block_.start_of(slot) > 0 ? block_.start_of(slot) : 0;
  }
  LADNN_DEVICE int end(int slot) const { return smaller(pivots_, block_.start_of(slot + 1)); }

  ColumnBlock<T, Short>& block_;
  int offset_, pivots_;
};

/// Columns are scaled when first met, and keep their scale until they become part of R.
template <class T, bool Short>
LADNN_DEVICE bool load_columns(ColumnBlock<T, Short>& block, const Step<T>& step, int matrix,
                               int col, int cols) {
  const bool is_new = step.top == 0;
  const Window<const T> from =
      is_new ? whole(step.task.src, matrix) : Window<const T>(whole(step.task.r, matrix));
  const bool non_finite = block.load(from.block(step.top, col, from.rows, cols));
  if (is_new) block.scale(staging::Scaling::Target::Unit);
  if (step.unscales) {
    Real<T>* kept = step.unscales + matrix * step.task.src.cols + col;
    sync_block();
    for (int j = thread_index(); j < cols; j += thread_count()) {
      if (is_new) kept[j] = block.notes[j].unscale;
      block.notes[j].unscale = kept[j];
    }
  }
  return is_new && non_finite;
}

template <class T, bool Short>
LADNN_DEVICE void form_q(ColumnBlock<T, Short>& block, Window<T> q, int pivots) {
  block.put([](int i, int j, const auto& /*note*/, T /*own*/, T held) {
    return i > j ? held : lanes::constant<T>(i == j);
  });
  block.hold(q.cols);
  block.set_identity(0);
  PanelFactoriser(block, 0, pivots).multiply();
  block.put([](int /*i*/, int /*j*/, const auto& /*note*/, T own, T /*held*/) { return own; });
  block.store(q);
}

template <class T, bool Short>
__global__ void __launch_bounds__(ColumnShape<T, Short>::kMostThreads,
                                  Short && sizeof(T) == 4 ? 16 : 1)
    factor_columns(const __grid_constant__ Step<T> step,
                   const __grid_constant__ ColumnShape<T, Short> shape) {
  await_kernel_ahead();
  // The panels take longest, so their blocks come first.
  const int matrix = block_index() % step.count, tile = block_index() / step.count;
  const int col = step.first + tile * shape.lines, pivots = tile == 0 ? step.pivots : 0;
  const Window<T> r = whole(step.task.r, matrix), tau = whole(step.task.tau, matrix);
  const int cols = smaller(shape.lines, r.cols - col), offset = Short ? 0 : step.previous;
  ColumnBlock<T, Short> block(shape.known(), cols);
  const staging::BlockStatus status(step.ending, matrix, block.header.rank);

  if (load_columns(block, step, matrix, col, cols)) status.report(Fault::NonFinite);
  if constexpr (!Short) {
    block.multiply(r.block(step.top, step.top, r.rows, offset), tau.block(0, step.top, 1, offset),
                   true, false);
  }
  PanelFactoriser(block, offset, pivots).factor();

  const bool overflow = block.put([&](int i, int j, const auto& note, T own, T held) {
    // Below its part of R, a column holds a reflector or waits for the next launch.
    const bool is_reflector = j < pivots;
    if (i >= offset + smaller(j + 1, pivots)) return is_reflector ? held : own;
    return (i == offset + j ? T(note.diagonal) : own) * note.unscale;
  });
  if (overflow) status.report(Fault::Overflow);
  block.store(r.block(step.top, col, r.rows, cols), tau.cols > 0 ? INT32_MAX : 0);
  for (int k = thread_index(); k < smaller(pivots, tau.cols); k += thread_count()) {
    tau(0, col + k) = block.notes[k].tau;
  }
  if (step.task.q.cols > 0) form_q(block, whole(step.task.q, matrix), pivots);
  status.end();
}

template <class T, bool Short>
void launch_step(const Problem& problem, const Step<T>& step, const ColumnShape<T, Short>& shape,
                 int64_t tiles) {
  launch(backend_of(problem), factor_columns<T, Short>,
         follow_if_few({step.count * tiles, shape.threads(), shape.shared_bytes()}), step, shape);
}

template <class Opr>
struct InBlock {
  template <class T>
  struct Impl {
    static int64_t width(const Problem& problem) {
      return std::max(problem.cols(), task_of<Opr, T>(problem).q.cols);
    }
    template <bool Short>
    static std::optional<ColumnShape<T, Short>> shape(const Problem& problem) {
      const auto shape = ColumnShape<T, Short>::of(problem, problem.rows(), width(problem), true);
      return shape.lines < width(problem) ? std::nullopt : std::optional(shape);
    }
    static const char* decline(const Problem& problem) {
      return shape<false>(problem) ? decline_small(problem)
                                   : "the matrix must fit a block's registers";
    }

    static void run(const Problem& problem) {
      Step<T> step{task_of<Opr, T>(problem), staging::Ending(problem, {}), nullptr,
                   static_cast<int>(problem.batch_size())};
      step.pivots = static_cast<int>(problem.min_side());
      if (const auto short_shape = shape<true>(problem))
        return launch_step(problem, step, *short_shape, 1);
      if (const auto long_shape = shape<false>(problem)) launch_step(problem, step, *long_shape, 1);
    }
  };
};

template <class T>
class TiledHouseholder {
 public:
  static const char* decline(const Problem& problem) {
    if (shape(problem, 0, problem.cols()).groups == 0)
      return "a column must fit a block's registers";
    return decline_outside(problem, INT32_MAX / 2, "its sides must fit 30 bits");
  }
  static BatchRange preferred(const Problem& problem) {
    return crossovers::tiled_householder(problem);
  }

  TiledHouseholder(const Problem& problem, WorkspaceBundle& bundle)
      : problem_(problem),
        status_(bundle, problem.batch()),
        unscales_(bundle.take<Real<T>>(problem.batch_size(), problem.cols())) {
    limit_blocks(bundle, problem, problem.cols());
  }

  void run() const {
    status_.clear(backend_of(problem_));
    Step<T> step{task_of<Householder, T>(problem_), staging::Ending(problem_, status_), unscales_,
                 static_cast<int>(problem_.batch_size())};
    const int64_t cols = problem_.cols();
    while (step.first < cols) {
      const ColumnShape<T> columns =
          shape(problem_, step.top, std::max<int64_t>(cols - step.first, step.previous));
      const int width = columns.lines;
      step.pivots =
          static_cast<int>(std::clamp<int64_t>(problem_.min_side() - step.first, 0, width));
      launch_step(problem_, step, columns,
                  step.first == 0 ? 1 : ceil_div(cols - step.first, width));
      if (step.pivots == 0) break;
      step.top = std::exchange(step.first, step.first + width);
      step.previous = step.pivots;
    }
    staging::finish(problem_, status_);
  }

 private:
  static ColumnShape<T> shape(const Problem& problem, int top, int64_t cols) {
    return ColumnShape<T>::of(problem, problem.rows() - top, cols);
  }

  const Problem& problem_;
  Status status_;
  Real<T>* unscales_;
};

}  // namespace

template <>
Algorithms algorithms<QR>() {
  return {narrow_qr<QR>(), algorithm<InBlock<QR>::Impl>("block", kAttributes)};
}

template <>
Algorithms algorithms<Householder>() {
  return {narrow_qr<Householder>(), algorithm<InBlock<Householder>::Impl>("block", kAttributes),
          algorithm<TiledHouseholder>("tiled", kAttributes), streamed<Householder>()};
}

}  // namespace ladnn::cuda::blocked
