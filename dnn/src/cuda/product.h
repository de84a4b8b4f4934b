// Batched matrix products on views: transposes and conjugates are part of the view.
#pragma once

#include "cuda/backend.h"

namespace ladnn::cuda {

/// A product as BLAS takes it: column-major, with one stride between the matrices of a batch.
struct Gemm {
  struct Factor {
    const void* data;
    Op op;
    int64_t leading, stride;
  };

  DType dtype;
  int64_t m, n, k, count;
  double alpha, beta;
  Factor a, b, c;
};

/// The vendor's library for the length of one call. `cuda/vendor` and the emulator each define it.
class Blas {
 public:
  static constexpr size_t kScratchBytes = size_t{4} << 20;

  /// Null if the library does not load.
  static std::unique_ptr<Blas> open(const Problem& problem, void* scratch);
  virtual ~Blas() = default;
  virtual void multiply(const Gemm& gemm) const = 0;
};

/// An algorithm holds one of these for all its products.
template <class T>
class Multiplier {
 public:
  /// cuBLAS picks its kernels by the batch size, so a `batch_invariant` caller gets the project's
  /// own. So do views that BLAS cannot describe.
  Multiplier(const Problem& problem, WorkspaceBundle& bundle, bool batch_invariant)
      : problem_(problem),
        scratch_(batch_invariant ? nullptr : bundle.take<char>(Blas::kScratchBytes)) {}

  /// c = alpha * a * b + beta * c, for views of one batch shape. With beta 0, c is not read.
  template <class A, class B>
  void operator()(double alpha, const Matrices<A>& a, const Matrices<B>& b, double beta,
                  const Matrices<T>& c) const {
    multiply(alpha, a.template as<const T>(), b.template as<const T>(), beta, c);
  }

 private:
  void multiply(double alpha, Matrices<const T> a, Matrices<const T> b, double beta,
                Matrices<T> c) const;

  const Problem& problem_;
  void* scratch_;
  mutable std::unique_ptr<Blas> blas_;
};

}  // namespace ladnn::cuda
