#pragma once

#include "cuda/composed/route.h"
#include "cuda/staging/copy.h"

namespace ladnn::cuda::spectral {

/// Screens and scales the input, and undoes the scaling of the values.
template <class T>
class Scaled {
 protected:
  using R = lanes::Real<T>;

  Scaled(const Problem& problem, WorkspaceBundle& bundle, const composed::Route& route)
      : problem_(problem),
        invariant_(composed::is_invariant(route)),
        status_(bundle, problem.batch()),
        scaling_(staging::Scaling::per_matrix(bundle, problem.batch(),
                                              staging::Scaling::Target::Unit)) {}

  void load(const Matrices<const T>& from, const Matrices<T>& to, bool hermitian = false) const {
    status_.clear(backend_of(problem_));
    staging::load(
        backend_of(problem_), from, to,
        {hermitian ? Part::lower() : Part{},
         hermitian ? staging::Diagonal::Real : staging::Diagonal::Plain, scaling_, status_});
  }
  void finish(const Matrices<R>& values) const {
    staging::store(backend_of(problem_), values, values,
                   {.scaling = scaling_.inverse(), .status = status_});
    staging::finish(problem_, status_);
  }

  const Problem& problem_;
  bool invariant_;
  staging::Status status_;

 private:
  staging::Scaling scaling_;
};

}  // namespace ladnn::cuda::spectral
