// HouseholderApply as matrix products, for many reflectors on many columns. A group of reflectors
// is I - V T V^H, where (I + D U) T = D with D = diag(tau) and U the part of V^H V above its
// diagonal. All groups get their T, or T^H, at once, in layouts that cuBLAS can multiply.
#include "cuda/blocked/crossovers.h"
#include "cuda/composed/route.h"
#include "cuda/launch.cuh"
#include "cuda/product.h"
#include "cuda/spectral/algorithms.h"
#include "cuda/staging/reflectors.h"
#include "cuda/warp.cuh"

namespace ladnn::cuda::spectral {
namespace {

constexpr int kNarrowestGroup = 32;

/// The batch, with length 1 on the axes along which neither the reflectors nor tau change.
Batch distinct_products(const Problem& problem) {
  Batch batch = problem.input(0).batch.distinct();
  const Batch of_tau = problem.input(1).batch.distinct();
  for (int i = 0; i < batch.ndim; ++i) batch.shape[i] = std::max(batch.shape[i], of_tau.shape[i]);
  return batch;
}

/// A block for each row of each group turns the transpose of V^H V into D U, and writes that row of
/// D, or of its `adjoint`.
template <class T>
__global__ void weigh_rows(Matrices<T> grams, Matrices<T> diagonals, Matrices<T> tau,
                           int64_t padded, bool adjoint) {
  const int width = static_cast<int>(blockDim.x);
  const int64_t matrix = block_index() / padded, row = block_index() % padded;
  const T factor = row < tau.cols ? tau.at(matrix)[row] : lanes::zero<T>();
  const int64_t entry = int64_t{block_index()} * width + thread_index();
  grams.data[entry] = factor * lanes::conj(grams.data[entry]);
  diagonals.data[entry] = lanes::select(thread_index() == row % width,
                                        lanes::conj_if(adjoint, factor), lanes::zero<T>());
}

template <class T>
class CompactWY {
 public:
  static const char* decline(const Problem& problem) {
    return problem.input(1).cols > kNarrowestGroup ? nullptr : "it takes over 32 reflectors";
  }
  static BatchRange preferred(const Problem& problem) {
    // Each tau would need its own copy of the reflectors.
    if (distinct_products(problem).size() > problem.input(0).batch.distinct().size()) {
      return kNeverPreferred;
    }
    return crossovers::reflection_by_products(
        problem, task_of<HouseholderApply, T>(problem).columns.out.cols);
  }

  CompactWY(const Problem& problem, WorkspaceBundle& bundle)
      : problem_(problem),
        status_(bundle, problem.batch()),
        width_(crossovers::reflectors_in_group(problem)),
        groups_(ceil_div(problem.input(1).cols, width_)),
        h_(problem, bundle, groups_ * width_, distinct_products(problem)),
        all_groups_{1, {h_.kept.batch.size() * groups_}},
        c_(problem, bundle),
        vt_(staging::take_column_major<T>(bundle, h_.v.rows, h_.v.cols, h_.kept.batch)),
        w_(staging::take_column_major<T>(bundle, width_, c_.matrices().cols, problem.batch())),
        grams_(staging::take_row_major<T>(bundle, width_, width_, all_groups_)),
        diagonals_(staging::take_row_major<T>(bundle, width_, width_, all_groups_)),
        t_(staging::take_row_major<T>(bundle, width_, width_, all_groups_)),
        multiply_(problem, bundle, false),
        solve_(problem, bundle, Attribute::CAPTURABLE,
               {grams_, diagonals_, t_, composed::info_operand(nullptr, all_groups_)},
               {.upper = true,
                .left = !c_.by_adjoint(),
                .op = c_.by_adjoint() ? Op::Adjoint : Op::None,
                .unit_diagonal = true}) {}

  void run() const {
    status_.clear(backend_of(problem_));
    h_.load(problem_, status_);
    c_.load(problem_, status_);
    multiply_(1, by_group(h_.v).adjoint(), by_group(h_.v), 0, grams_.transposed());
    launch(backend_of(problem_), weigh_rows<T>, {all_groups_.size() * width_, width_}, grams_,
           diagonals_, h_.for_each_copy(h_.tau), h_.v.cols, c_.by_adjoint());
    solve_.run();
    multiply_(1, by_group(h_.v), t_, 0, by_group(vt_));
    const Matrices<T> vt = vt_.with_batch(h_.v.batch);
    for (int64_t turn = 0; turn < groups_; ++turn) {
      const int64_t first = (c_.by_adjoint() ? turn : groups_ - 1 - turn) * width_;
      const Matrices<T> c = below(c_.matrices(), first, 0, c_.matrices().cols);
      multiply_(1, below(h_.v, first, first, width_).adjoint(), c, 0, w_);
      multiply_(-1, below(vt, first, first, width_), w_, 1, c);
    }
    c_.store(problem_, status_, h_.verdict());
  }

 private:
  Matrices<T> by_group(const Matrices<T>& columns) const {
    return Matrices<T>::column_major(columns.data, columns.rows, width_, all_groups_);
  }
  static Matrices<T> below(Matrices<T> a, int64_t row, int64_t col, int64_t cols) {
    a.data += a.offset(row, col), a.rows -= row, a.cols = cols;
    return a;
  }

  const Problem& problem_;
  staging::Status status_;
  int width_;
  int64_t groups_;
  staging::Reflectors<T> h_;
  Batch all_groups_;
  staging::Reflected<T> c_;
  /// V T, and one group's V^H c.
  Matrices<T> vt_, w_;
  Matrices<T> grams_, diagonals_, t_;
  Multiplier<T> multiply_;
  Nested<TriangularSolve> solve_;
};

}  // namespace

Algorithms householder_apply_algorithms() {
  return {algorithm<CompactWY>("compact_wy", Attribute::CAPTURABLE)};
}

}  // namespace ladnn::cuda::spectral
