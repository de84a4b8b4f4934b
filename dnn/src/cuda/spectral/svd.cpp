// SVD above 32 x 32: bidiagonalisation, divide and conquer, and the reflectors on both sets of
// vectors. A matrix far from square is first cut down to the R of its QR factorisation.
#include "cuda/spectral/algorithms.h"
#include "cuda/spectral/back_transform.h"
#include "cuda/spectral/divide.h"
#include "cuda/spectral/overlay.h"
#include "cuda/spectral/scaled.h"
#include "cuda/staging/signs.h"

namespace ladnn::cuda::spectral {
namespace {

template <class T, class R>
void fix_signs(const Problem& problem, const SVDTask<T, R>& task) {
  const Matrices<T> left = staging::first_columns(task.left, task.values.cols);
  if (task.signs_from_right) return staging::fix_signs(problem, task.right, left);
  staging::fix_signs(problem, left, task.right);
}

template <class T>
class ThroughBidiagonal : Scaled<T> {
  using R = lanes::Real<T>;

 public:
  static const char* decline(const Problem& problem) {
    return problem.min_side() > crossovers::kLargestSmallSide ? nullptr : "it takes sides over 32";
  }

  ThroughBidiagonal(const Problem& problem, WorkspaceBundle& bundle, const composed::Route& route)
      : Scaled<T>(problem, bundle, route),
        task_(task_of<SVD, T>(problem)),
        reduction_(problem, bundle, Form::Bidiagonal, this->invariant_),
        left_room_(BackTransform<T>::take_room(problem, bundle, task_.left)),
        right_room_(BackTransform<T>::take_room(problem, bundle, task_.right)),
        overlay_(bundle),
        solver_(problem, bundle, Form::Bidiagonal,
                {task_.first, static_cast<int>(task_.values.cols), task_.left.cols > 0},
                this->invariant_) {
    if (task_.left.cols == 0) return;
    overlay_.add(left_, problem, bundle, route.attributes, reduction_.left(), left_room_,
                 task_.left);
    overlay_.add(right_, problem, bundle, route.attributes, reduction_.right(), right_room_,
                 task_.right);
  }

  void run() const {
    const auto target = [](const std::optional<BackTransform<T>>& side) {
      return side ? real_parts(side->prepare(true)) : Matrices<R>{};
    };
    this->load(task_.src, reduction_.padded());
    reduction_.bidiagonalise();
    solver_.run(reduction_.band(), task_.values.data, target(right_), target(left_), this->status_);
    if (left_ && right_) {
      left_->run();
      right_->run();
      fix_signs(this->problem_, task_);
    }
    this->finish(task_.values);
  }

 private:
  SVDTask<T, R> task_;
  Reduction<T> reduction_;
  Matrices<T> left_room_, right_room_;
  Overlay overlay_;
  DivideAndConquer<R> solver_;
  std::optional<BackTransform<T>> left_, right_;
};

template <class T>
class QRFirst : Scaled<T> {
  using R = lanes::Real<T>;

 public:
  static const char* decline(const Problem& problem) {
    if (problem.rows() == problem.cols()) return "it takes no square matrix";
    return problem.max_side() > crossovers::kLargestSmallSide ? nullptr : "it takes a side over 32";
  }

  QRFirst(const Problem& problem, WorkspaceBundle& bundle, const composed::Route& route)
      : Scaled<T>(problem, bundle, route),
        task_(task_of<SVD, T>(problem)),
        n_(problem.min_side()),
        room_(bundle.take<T>(problem.batch_size(), problem.max_side(),
                             std::max(n_, task_.left.cols))),
        tall_(in_room(bundle, n_, problem.max_side()).transposed()),
        q_{take(bundle, problem.max_side(), n_), take(bundle, 1, n_)},
        r_(take(bundle, n_, n_)),
        u_(take(bundle, task_.right.rows, task_.right.cols)),
        vt_(take(bundle, task_.right.cols, task_.right.rows)),
        overlay_(bundle),
        factor_(problem, bundle, route.attributes,
                {tall_, q_.reflectors, q_.tau, composed::info_operand(nullptr, problem.batch())}) {
    overlay_.add(solve_, problem, bundle, route.attributes,
                 Problem::Operands{r_, u_, task_.values, vt_,
                                   composed::info_operand(this->status_.reported, problem.batch())},
                 problem.param<SVD>());
    if (task_.left.cols == 0) return;
    overlay_.add(left_, problem, bundle, route.attributes, q_,
                 in_room(bundle, task_.left.rows, task_.left.cols), task_.left);
  }

  void run() const {
    const CudaBackend& backend = backend_of(this->problem_);
    this->load(task_.src, tall_);
    factor_.run();
    staging::store(backend, q_.reflectors, r_, {.part = Part::upper()});
    if (solve_) solve_->run();
    if (left_) {
      staging::store(backend, vt_.adjoint(), task_.right, {});
      // Where the short factor decides the signs, they pass through Q.
      if (task_.signs_from_right) staging::fix_signs(this->problem_, task_.right, u_);
      staging::store(backend, u_, left_->prepare(false), {});
      left_->run();
      if (!task_.signs_from_right) fix_signs(this->problem_, task_);
    }
    this->finish(task_.values);
  }

 private:
  Matrices<T> take(WorkspaceBundle& bundle, int64_t rows, int64_t cols) const {
    return staging::take_row_major<T>(bundle, rows, cols, this->problem_.batch());
  }
  /// Sizes that the bundle has refused could overflow in the strides.
  Matrices<T> in_room(const WorkspaceBundle& bundle, int64_t rows, int64_t cols) const {
    if (bundle.refusal()) return {.rows = rows, .cols = cols, .batch = this->problem_.batch()};
    return Matrices<T>::column_major(room_, rows, cols, this->problem_.batch());
  }

  SVDTask<T, R> task_;
  int64_t n_;
  /// The factorisation has finished with `tall_` when the vectors need the same room.
  T* room_;
  Matrices<T> tall_;
  Transform<T> q_;
  Matrices<T> r_, u_, vt_;
  Overlay overlay_;
  Nested<Householder> factor_;
  std::optional<Nested<SVD>> solve_;
  std::optional<BackTransform<T>> left_;
};

bool is_near_square(const Problem& problem) {
  return static_cast<double>(problem.max_side()) <=
         crossovers::kMostAspectForBidiagonal * static_cast<double>(problem.min_side());
}
BatchRange when_near_square(const Problem& problem) {
  return is_near_square(problem) ? kAlwaysPreferred : kNeverPreferred;
}

// In this order, each attribute gets the bidiagonal form near square and where it fits.
constexpr composed::Route kBidiagonal{.name = "bidiagonal", .preferred = when_near_square};
constexpr composed::Route kQRFirst = composed::by_default("qr_first");
constexpr composed::Route kInvariant =
    composed::invariant("bidiagonal_invariant", when_near_square);
constexpr composed::Route kInvariantQRFirst =
    composed::invariant("qr_first_invariant", crossovers::when_large);

}  // namespace

Algorithms svd_algorithms() {
  const Algorithms direct = composed::along<ThroughBidiagonal, kBidiagonal, kInvariant>();
  const Algorithms cut = composed::along<QRFirst, kQRFirst, kInvariantQRFirst>();
  return {direct[0], cut[0], direct[1], cut[1]};
}

}  // namespace ladnn::cuda::spectral
