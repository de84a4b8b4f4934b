// Products with given reflectors past 32 x 32, in one launch. Columns are independent, so a block
// keeps some in its registers while all the reflectors pass through its shared memory.
#include "cuda/blocked/column_block.cuh"
#include "cuda/blocked/common.h"
#include "cuda/blocked/streamed.h"
#include "cuda/launch.cuh"
#include "cuda/staging/status.cuh"

namespace ladnn::cuda::blocked {
namespace {

template <class T>
__global__ void __launch_bounds__(ColumnShape<T>::kMostThreads)
    reflect_columns(const __grid_constant__ ReflectTask<T> task,
                    const __grid_constant__ ColumnShape<T> shape, int tiles,
                    const __grid_constant__ staging::Ending ending) {
  // The last columns of the identity meet the most reflectors, so their blocks come first.
  const int matrix = block_index() / tiles, tile = tiles - 1 - block_index() % tiles;
  const int col = tile * shape.lines;
  const Window<T> out = whole(task.columns.out, matrix).block(0, col, shape.height, shape.lines);
  Window<const T> v = whole(task.src, matrix);
  ColumnBlock<T> block(shape, out.cols);
  const staging::BlockStatus status(ending, matrix, block.header.rank);

  const bool identity = task.columns.identity;
  bool non_finite = false;
  if (identity) {
    block.set_identity(col);
    v.cols = smaller(v.cols, col + out.cols);
  } else {
    non_finite = block.load(whole(task.columns.in, matrix).block(0, col, out.rows, out.cols));
    block.scale(staging::Scaling::Target::Safe);
  }
  non_finite |= block.multiply(v, whole(task.tau, matrix), task.adjoint, tile == tiles - 1);
  const bool overflow = block.put([&](int /*i*/, int /*j*/, const auto& note, T own, T /*held*/) {
    return own * (identity ? 1 : note.unscale);
  });
  block.store(out);
  if (non_finite || overflow) status.report(non_finite ? Fault::NonFinite : Fault::Overflow);
  status.end();
}

template <class Opr>
struct Tiled {
  template <class T>
  class Impl {
   public:
    static const char* decline(const Problem& problem) {
      if (width(problem) > INT32_MAX / 2) return "it takes under 2^30 columns";
      if (shape(problem).groups == 0) return "a column must fit a block's registers";
      return decline_small(problem);
    }
    static BatchRange preferred(const Problem& problem) {
      return crossovers::tiled_reflection(problem);
    }

    Impl(const Problem& problem, WorkspaceBundle& bundle)
        : problem_(problem),
          shape_(shape(problem)),
          tiles_(static_cast<int>(ceil_div(width(problem), shape_.lines))) {
      limit_blocks(bundle, problem, tiles_);
      if (tiles_ > 1) status_ = Status(bundle, problem.batch());
    }

    void run() const {
      status_.clear(backend_of(problem_));
      launch(backend_of(problem_), reflect_columns<T>,
             {problem_.batch_size() * tiles_, shape_.threads(), shape_.shared_bytes()},
             task_of<Opr, T>(problem_), shape_, tiles_, staging::Ending(problem_, status_));
      staging::finish(problem_, status_);
    }

   private:
    static int64_t width(const Problem& problem) {
      return task_of<Opr, T>(problem).columns.out.cols;
    }
    /// A few columns get lines to spare, since the reflectors come a line each.
    static ColumnShape<T> shape(const Problem& problem) {
      const int64_t lines = std::clamp<int64_t>(problem.input(1).cols, 1, 16);
      return ColumnShape<T>::of(problem, problem.rows(), std::max(width(problem), lines));
    }

    const Problem& problem_;
    ColumnShape<T> shape_;
    int tiles_;
    Status status_;
  };

  static Algorithms list() { return {algorithm<Impl>("tiled", kAttributes), streamed<Opr>()}; }
};

}  // namespace

template <>
Algorithms algorithms<HouseholderProduct>() {
  return Tiled<HouseholderProduct>::list();
}

template <>
Algorithms algorithms<HouseholderApply>() {
  return Tiled<HouseholderApply>::list();
}

}  // namespace ladnn::cuda::blocked
