// Polar, PseudoInverse and LeastSquares as the SVD of the scaled matrix, weights in place of its
// values, and products. A matrix that several right-hand sides share is decomposed once.
#include "cuda/composed/algorithms.h"
#include "cuda/composed/weighing.cuh"
#include "cuda/determinant.cuh"
#include "cuda/product.h"

namespace ladnn::cuda::composed {
namespace {

using staging::Scaling;

/// What the SVD and the determinants found for each distinct matrix, contiguous.
template <class T>
struct Findings {
  const lanes::Real<T>* values;
  const T *left_det, *right_det;
};

/// A warp for each distinct matrix writes the conjugate weights, and what they leave of the values.
template <class T, class R>
__global__ void choose_weights(Findings<T> found, Weights kind, double rcond, int count,
                               int64_t batch, T* weights, T* remaining) {
  const int64_t matrix = staging::warp_in_grid();
  if (matrix >= batch) return;
  const R* s = found.values + matrix * count;
  const auto write = [&](auto weight_of) {
    for (int k = lane_index(); k < count; k += kWarpSize) {
      const T weight = lanes::conj(weight_of(k));
      weights[matrix * count + k] = weight;
      remaining[matrix * count + k] = weight * s[k];
    }
  };
  if (kind != Weights::Rotation) {
    return write([&](int k) {
      return T(kind == Weights::Ones ? R(1) : lanes::cut_reciprocal(s[k], s[0], rcond));
    });
  }
  const auto others = [&](auto turn) {
    lanes::Turn<T> own;
    for (int k = lane_index(); k + 1 < count; k += kWarpSize) own = own * turn(s[k]);
    return turn_across<kWarpSize>(own);
  };
  const lanes::RotationWeights<T> rotation(found.left_det[matrix] * found.right_det[matrix],
                                           s[count - 1], others, [](bool busy) { return busy; });
  write([&](int k) { return k + 1 < count ? rotation.of_other(s[k]) : rotation.of_least(); });
}

/// A warp for each matrix of the whole batch.
template <class T, class R>
__global__ void write_spectra(const __grid_constant__ SingularFunctionTask<T, R> task,
                              Matrices<R> values, Matrices<int32_t> magnitudes,
                              Matrices<int32_t> svd_info, int32_t* reported) {
  const int64_t matrix = staging::warp_in_grid();
  if (matrix >= values.batch.size()) return;
  const R* s = values.at(matrix);
  const R unscale = lanes::inverse_scale(unit_scale_of<R>(*magnitudes.at(matrix)));
  int rank = 0;
  for (int64_t k = lane_index(); k < values.cols; k += kWarpSize) {
    rank += lanes::cut_reciprocal(s[k], s[0], task.rcond) != 0;
    if (task.values.cols) task.values.at(matrix)[k] = s[k] * unscale;
  }
  rank = reduce(rank, [](int a, int b) { return a + b; });
  if (lane_index() != 0) return;
  if (task.rank.cols) *task.rank.at(matrix) = rank;
  reported[matrix] = *svd_info.at(matrix);
}

/// Undoes the scaling of the matrix and of each right-hand side at once, since either alone may
/// overflow.
template <class T>
__global__ void __launch_bounds__(kEntryThreads)
    rescale_solution(const __grid_constant__ Matrices<T> x,
                     const __grid_constant__ Matrices<int32_t> of_matrix, const int32_t* of_columns,
                     uint32_t* ranks) {
  using R = lanes::Real<T>;
  for_own_entries(x, [&](int matrix, int64_t row, int64_t col) {
    const lanes::Rescale<R> rescale(
        unit_scale_of<R>(*of_matrix.at(matrix)),
        of_columns ? unit_scale_of<R>(of_columns[matrix * x.cols + col]) : R(1));
    T& entry = x.at(matrix)[x.offset(row, col)];
    entry = rescale(entry);
    if (lanes::has_non_finite(entry)) staging::report(ranks + matrix, staging::Fault::Overflow);
  });
}

template <class T>
class ThroughSVD {
  using R = lanes::Real<T>;

 public:
  ThroughSVD(const Problem& problem, WorkspaceBundle& bundle, const Route& route,
             const SingularFunctionTask<T, R>& task)
      : problem_(problem),
        task_(task),
        src_(task.columns.identity ? task.src : distinct(task.src)),
        status_(bundle, problem.batch()),
        src_status_(bundle, src_.batch),
        scaling_(Scaling::per_matrix(bundle, src_.batch, Scaling::Target::Unit)),
        scaled_(take<T>(bundle, src_.rows, src_.cols)),
        left_(factor(bundle, src_.rows)),
        right_adjoint_(factor(bundle, src_.cols)),
        weighted_(factor(bundle, src_.cols)),
        values_(take<R>(bundle, 1, src_.cols)),
        weights_(take<T>(bundle, 1, src_.cols)),
        remaining_(take<T>(bundle, 1, src_.cols)),
        dets_{take<T>(bundle, 1, 1), take<T>(bundle, 1, 1)},
        svd_info_(info_operand(src_status_.reported, src_.batch)),
        multiply_(problem, bundle, is_invariant(route)),
        decompose_(problem, bundle, route.attributes,
                   {scaled_, left_, values_, right_adjoint_, svd_info_},
                   {.compute_uv = wants_vectors()}) {
    if (task.weights == Weights::Rotation) {
      for (const int side : {0, 1}) {
        determinants_[side].emplace(problem, bundle, route.attributes,
                                    Problem::Operands{side ? right_adjoint_ : left_, dets_[side],
                                                      info_operand(nullptr, src_.batch)});
      }
    }
    hermitian_ = take<T>(bundle, task.hermitian.rows, task.hermitian.rows);
    const Matrices<const T>& b = task.columns.in;
    if (b.cols == 0) return;
    b_scaling_ = Scaling::per_column(bundle, b.cols, problem.batch(), Scaling::Target::Unit);
    b_ = staging::take_row_major<T>(bundle, b.rows, b.cols, problem.batch());
    shares_ = staging::take_row_major<T>(bundle, src_.cols, b.cols, problem.batch());
  }

  void run() const {
    const CudaBackend& backend = backend_of(problem_);
    status_.clear(backend);
    src_status_.clear(backend);
    staging::load(backend, src_, scaled_, {.scaling = scaling_, .status = src_status_});
    decompose_.run();
    launch(backend, write_spectra<T, R>, staging::warp_grid(problem_.batch_size()), task_,
           for_all(values_, problem_), for_all(scaling_.magnitudes, problem_),
           for_all(svd_info_, problem_), status_.reported);
    if (wants_vectors()) {
      weigh(backend);
      transform_columns(backend);
      if (task_.hermitian.cols) form_hermitian(backend);
    }
    staging::finish(problem_, status_,
                    staging::Verdict{.shared = src_status_, .rank = task_.rank.data});
  }

 private:
  bool wants_vectors() const { return task_.columns.out.cols > 0; }
  template <class U>
  Matrices<U> take(WorkspaceBundle& bundle, int64_t rows, int64_t cols) const {
    return staging::take_row_major<U>(bundle, rows, cols, src_.batch);
  }
  Matrices<T> factor(WorkspaceBundle& bundle, int64_t rows) const {
    return wants_vectors() ? take<T>(bundle, rows, src_.cols) : take<T>(bundle, 0, 0);
  }

  // The weights go to the right factor, which is the smaller.
  void weigh(const CudaBackend& backend) const {
    for (const auto& determinant : determinants_) {
      if (determinant) determinant->run();
    }
    launch(backend, choose_weights<T, R>, staging::warp_grid(src_.batch.size()),
           {values_.data, dets_[0].data, dets_[1].data}, task_.weights, task_.rcond,
           static_cast<int>(src_.cols), src_.batch.size(), weights_.data, remaining_.data);
    if (task_.weights == Weights::Ones) return;
    weigh_columns(backend, right_adjoint_.adjoint(), weights_.data, weighted_);
  }

  void transform_columns(const CudaBackend& backend) const {
    const Matrices<T> right = task_.weights == Weights::Ones ? right_adjoint_.adjoint() : weighted_;
    const Matrices<T> from = for_all(task_.from_left ? left_ : right, problem_);
    const Matrices<T> to = for_all(task_.from_left ? right : left_, problem_);
    const Matrices<T>& out = task_.columns.out;
    if (task_.columns.identity) {
      multiply_(1, to, from.adjoint(), 0, out);
    } else {
      staging::load(backend, task_.columns.in, b_, {.scaling = b_scaling_, .status = status_});
      multiply_(1, from.adjoint(), b_, 0, shares_);
      multiply_(1, to, shares_, 0, out);
    }
    if (task_.weights != Weights::Reciprocals) return;
    launch(backend, rescale_solution<T>, entry_grid(out), out,
           for_all(scaling_.magnitudes, problem_), b_scaling_.magnitudes.data, status_.ranks);
  }

  void form_hermitian(const CudaBackend& backend) const {
    const Matrices<T> factor = task_.hermitian_of_left ? left_ : right_adjoint_.adjoint();
    const Matrices<T>& weighted = task_.hermitian_of_left ? scaled_ : weighted_;
    weigh_columns(backend, factor, remaining_.data, weighted);
    multiply_(1, weighted, factor.adjoint(), 0, hermitian_);
    staging::store(backend, hermitian_, task_.hermitian,
                   {.part = Part::lower(),
                    .diagonal = task_.weights == Weights::Rotation ? staging::Diagonal::Plain
                                                                   : staging::Diagonal::Real,
                    .scaling = scaling_.inverse(),
                    .status = status_,
                    .mirrors = true});
  }

  const Problem& problem_;
  SingularFunctionTask<T, R> task_;
  Matrices<const T> src_;
  staging::Status status_, src_status_;
  Scaling scaling_, b_scaling_;
  Matrices<T> scaled_, left_, right_adjoint_, weighted_;
  Matrices<R> values_;
  Matrices<T> weights_, remaining_, dets_[2], hermitian_, b_, shares_;
  Matrices<int32_t> svd_info_;
  Multiplier<T> multiply_;
  Nested<SVD> decompose_;
  std::optional<Nested<Det>> determinants_[2];
};

template <class Opr>
struct For {
  template <class T>
  struct Composition : ThroughSVD<T> {
    Composition(const Problem& problem, WorkspaceBundle& bundle, const Route& route)
        : ThroughSVD<T>(problem, bundle, route, task_of<Opr, T>(problem)) {}
  };
};

constexpr Route kSVD = by_default("svd");
constexpr Route kInvariant = invariant("svd_invariant", when_small);

}  // namespace

template <class Opr>
Algorithms singular_function_algorithms() {
  return along<For<Opr>::template Composition, kSVD, kInvariant>();
}

template Algorithms singular_function_algorithms<LeastSquares>();
template Algorithms singular_function_algorithms<Polar>();
template Algorithms singular_function_algorithms<PseudoInverse>();

}  // namespace ladnn::cuda::composed
