#pragma once

#include "cuda/composed/route.h"
#include "cuda/spectral/reduction.h"
#include "cuda/staging/copy.h"
#include "ladnn/oprs/householder_apply.h"

namespace ladnn::cuda::spectral {

/// Takes the vectors of a reduced matrix to those of the whole: result = Q * diag(vectors, I).
template <class T>
class BackTransform {
 public:
  /// Room for the vectors on their way to `result`.
  static Matrices<T> take_room(const Problem& problem, WorkspaceBundle& bundle,
                               const Matrices<T>& result) {
    return staging::take_column_major<T>(bundle, result.rows, result.cols, problem.batch());
  }

  /// `result` is an output of the problem, or the adjoint of one.
  BackTransform(const Problem& problem, WorkspaceBundle& bundle, Attribute required,
                const Transform<T>& q, const Matrices<T>& room, const Matrices<T>& result)
      : problem_(problem),
        order_(q.tau.cols),
        padded_(room),
        apply_(problem, bundle, required,
               {q.reflectors, q.tau, result.conjugate ? padded_.transposed() : padded_,
                result.conjugate ? result.adjoint() : result,
                composed::info_operand(nullptr, problem.batch())},
               {.left = !result.conjugate, .op = result.conjugate ? Op::Adjoint : Op::None}) {
    // The adjoint of the result is made from that of the vectors.
    padded_.conjugate = result.conjugate;
  }

  /// Readies and returns the corner that takes the vectors. With `real_parts_only`, the caller
  /// need not write the imaginary ones.
  Matrices<T> prepare(bool real_parts_only) const {
    if (padded_.rows > order_ || (real_parts_only && lanes::kIsComplex<T>)) {
      backend_of(problem_).fill(padded_.transposed().template as<void>(), problem_.dtype,
                                padded_.cols > order_);
    }
    return staging::block(padded_, 0, 0, order_, std::min(order_, padded_.cols));
  }
  void run() const { apply_.run(); }

 private:
  const Problem& problem_;
  int64_t order_;
  Matrices<T> padded_;
  Nested<HouseholderApply> apply_;
};

}  // namespace ladnn::cuda::spectral
