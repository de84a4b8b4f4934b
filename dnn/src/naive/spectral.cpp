// Eigh and SVD.
#include "ladnn/oprs/eigh.h"
#include "ladnn/oprs/svd.h"
#include "naive/algorithms.h"
#include "naive/lapack.h"
#include "naive/matrix_loop.h"

namespace ladnn::naive {
namespace {

// Makes a column's first nearly largest component real and positive, and returns the phase that
// this took out.
template <class T>
T fix_phase(const Dense<T>& vectors, int col) {
  constexpr auto kNearlyLargest = static_cast<Real<T>>(0.999 * 0.999);
  const auto square = [&](int i) {
    return std::real(vectors(i, col)) * std::real(vectors(i, col)) +
           std::imag(vectors(i, col)) * std::imag(vectors(i, col));
  };
  Real<T> largest = 0;
  for (int i = 0; i < vectors.rows(); ++i) largest = std::max(largest, square(i));
  int lead = 0;
  while (square(lead) < kNearlyLargest * largest) ++lead;
  const Real<T> size = std::abs(vectors(lead, col));
  const T phase = vectors(lead, col) / size;
  for (int i = 0; i < vectors.rows(); ++i) vectors(i, col) *= conjugate(phase);
  vectors(lead, col) = size;
  return phase;
}

template <class T>
class NaiveEigh final : public MatrixLoop {
 public:
  NaiveEigh(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        param_(problem.param<Eigh>()),
        a_(bundle, problem.rows(), problem.rows(), problem.rows()),
        w_(bundle, 1, problem.rows(), problem.rows()),
        scratch_(lapack::syevd_scratch<T>(bundle, problem.rows(), param_.compute_v)) {}

 private:
  int32_t compute(int64_t index) override {
    const auto src = input<T>(0);
    if (!a_.load_hermitian(param_.upper ? src.adjoint() : src, index, Part::Lower)) {
      return kInfoNonFinite;
    }
    const int exponent = a_.normalise();
    if (lapack::syevd_lower(param_.compute_v, a_, w_, scratch_) != 0) return kInfoNoConvergence;
    if (param_.compute_v) {
      for (int j = 0; j < a_.cols(); ++j) fix_phase(a_, j);
      a_.store(output<T>(1), index);
    }
    w_.scale(exponent);
    return w_.store_result(output<Real<T>>(0), index);
  }

  EighParam param_;
  Dense<T> a_;
  Dense<Real<T>> w_;
  lapack::Scratch<T> scratch_;
};

template <class T>
class NaiveSvd final : public MatrixLoop {
 public:
  NaiveSvd(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        u_(problem.output<T>(0)),
        vt_(problem.output<T>(2)),
        svd_{job(problem.param<SVD>()),
             {bundle, problem.rows(), problem.cols(), problem.max_side()},
             {bundle, u_.rows, u_.cols, problem.max_side()},
             {bundle, 1, problem.min_side(), problem.max_side()},
             {bundle, vt_.rows, vt_.cols, problem.max_side()},
             lapack::svd_scratch<T>(bundle, problem.min_side(), problem.max_side(),
                                    problem.param<SVD>().compute_uv)} {}

 private:
  static char job(const SVDParam& param) {
    if (!param.compute_uv) return 'N';
    return param.full_matrices ? 'A' : 'S';
  }

  int32_t compute(int64_t index) override {
    const auto src = input<T>(0);
    if (!svd_.a.load(src, index)) return kInfoNonFinite;
    const int exponent = svd_.a.normalise();
    if (svd_.gesdd() != 0) {  // the slower gesvd converges more often
      svd_.a.load(src, index);
      svd_.a.normalise();
      if (svd_.gesvd() != 0) return kInfoNoConvergence;
    }
    if (svd_.job != 'N') store_vectors(index);
    for (Real<T>& value : svd_.s.values()) value = std::ldexp(std::abs(value), exponent);
    return svd_.s.store_result(output<Real<T>>(1), index);
  }

  void store_vectors(int64_t index) const {
    for (int k = 0; k < svd_.s.size(); ++k) {
      const T phase = fix_phase(svd_.u, k);
      for (int j = 0; j < svd_.vt.cols(); ++j) svd_.vt(k, j) *= phase;
    }
    svd_.u.store(u_, index);
    svd_.vt.store(vt_, index);
  }

  Matrices<T> u_, vt_;
  lapack::SvdArguments<T> svd_;
};

}  // namespace

Algorithms eigh_algorithms() { return only_algorithm<NaiveEigh>("syevd"); }
Algorithms svd_algorithms() { return only_algorithm<NaiveSvd>("gesdd"); }

}  // namespace ladnn::naive
