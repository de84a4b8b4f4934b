#include "cuda/spectral/reflector_groups.h"

#include "cuda/composed/route.h"
#include "cuda/launch.cuh"
#include "cuda/staging/copy.h"
#include "cuda/warp.cuh"

namespace ladnn::cuda::spectral {
namespace {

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

}  // namespace

template <class T>
ReflectorGroups<T>::ReflectorGroups(const Problem& problem, WorkspaceBundle& bundle,
                                    const Batch& distinct, int width, int64_t groups,
                                    int64_t columns, bool adjoint)
    : problem_(problem),
      width_(width),
      groups_(groups),
      adjoint_(adjoint),
      distinct_(distinct),
      all_groups_{1, {distinct.size() * groups}},
      products_(staging::take_column_major<T>(bundle, width, columns, problem.batch())),
      multiples_(staging::take_column_major<T>(bundle, width, columns, problem.batch())),
      grams_(staging::take_row_major<T>(bundle, width, width, all_groups_)),
      diagonals_(staging::take_row_major<T>(bundle, width, width, all_groups_)),
      t_(staging::take_row_major<T>(bundle, width, width, all_groups_)),
      multiply_(problem, bundle, false),
      solve_(problem, bundle, Attribute::CAPTURABLE,
             {grams_, diagonals_, t_, composed::info_operand(nullptr, all_groups_)},
             {.upper = true,
              .left = !adjoint,
              .op = adjoint ? Op::Adjoint : Op::None,
              .unit_diagonal = true}) {}

template <class T>
void ReflectorGroups<T>::prepare(const Matrices<T>& v, const Matrices<T>& tau) const {
  const Matrices<T> by_group =
      staging::first_columns(v, width_).with_batch(all_groups_.packed(v.col_stride * width_));
  multiply_(1, by_group.adjoint(), by_group, 0, grams_.transposed());
  launch(backend_of(problem_), weigh_rows<T>, {all_groups_.size() * width_, width_}, grams_,
         diagonals_, tau, groups_ * width_, adjoint_);
  solve_.run();
}

template <class T>
void ReflectorGroups<T>::apply(int64_t group, const Matrices<T>& v, const Matrices<T>& c) const {
  const Matrices<T> t =
      staging::block(t_, group * width_, 0, width_, width_)
          .with_batch(distinct_.packed(groups_ * width_ * width_).broadcast_to(problem_.batch()));
  const Matrices<T> products = staging::first_columns(products_, c.cols);
  const Matrices<T> multiples = staging::first_columns(multiples_, c.cols);
  multiply_(1, v.adjoint(), c, 0, products);
  multiply_(1, t, products, 0, multiples);
  multiply_(-1, v, multiples, 1, c);
}

template class ReflectorGroups<float>;
template class ReflectorGroups<double>;
template class ReflectorGroups<lanes::Complex<float>>;
template class ReflectorGroups<lanes::Complex<double>>;

}  // namespace ladnn::cuda::spectral
