// Eigh, and the operators that rest on it: GeneralizedEigh and HermitianFunction.
#include "common/tasks.h"
#include "naive/algorithms.h"
#include "naive/elimination.h"
#include "naive/matrix_loop.h"
#include "naive/vectors.h"

namespace ladnn::naive {
namespace {

template <class T>
bool load_triangle(const Dense<T>& a, const Matrices<const T>& src, int64_t index, bool upper) {
  return a.load_hermitian(upper ? src.adjoint() : src, index, Part::Lower);
}

// syevd in its three steps, so that only the wanted vectors are transformed back.
template <class T>
class Eigensolver {
 public:
  Eigensolver(WorkspaceBundle& bundle, int64_t n, bool vectors, std::optional<IndexRange> subset)
      : first_(subset ? static_cast<int>(subset->first) : 0),
        count_(static_cast<int>(subset ? subset->last + 1 - first_ : n)),
        a_(bundle, n, n, n),
        tau_(bundle, 1, n, n),
        work_(bundle, 1, lapack::block_scratch(lapack::capped(n)), n),
        band_(bundle, n),
        z_(bundle, vectors ? n : 0, n, n),
        band_work_(bundle, 1, 1 + 4 * lapack::capped(n) + z_.size(), n),
        int_work_(bundle, 1, 3 + 5 * lapack::capped(n), n),
        vectors_(bundle, n, vectors ? count_ : 0, n) {}

  /// The caller fills its lower triangle, and `solve` overwrites it.
  const Dense<T>& matrix() const { return a_; }
  /// Ascending, and to be multiplied by 2^exponent.
  Dense<Real<T>> values() const { return band_.diagonal.columns(first_, count_); }
  int exponent() const { return exponent_; }
  const Dense<T>& vectors() const { return vectors_; }

  bool solve() {
    exponent_ = a_.normalise();
    lapack::sytrd_lower(a_, band_, tau_, work_);
    if (lapack::stedc(band_, z_, band_work_, int_work_) != 0) return false;
    if (vectors_.size() == 0) return true;
    vectors_.assign(z_.columns(first_, count_));
    lapack::ormtr_lower(a_, tau_, vectors_, work_);
    return true;
  }

  /// Writes w, times another 2^extra, and v, and returns the `info`.
  int32_t store(const Problem& problem, int64_t index, int extra = 0) const {
    for (int j = 0; j < vectors_.cols(); ++j) fix_phase(vectors_, j);
    if (vectors_.size() > 0) vectors_.store(problem.output<T>(1), index);
    values().scale(exponent_ + extra);
    return values().store_result(problem.output<Real<T>>(0), index);
  }

 private:
  int first_, count_, exponent_ = 0;
  Dense<T> a_, tau_, work_;
  lapack::Band<Real<T>> band_;
  Dense<Real<T>> z_, band_work_;
  Dense<int> int_work_;
  Dense<T> vectors_;
};

template <class T>
class NaiveEigh final : public MatrixLoop {
 public:
  NaiveEigh(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        param_(problem.param<Eigh>()),
        solver_(bundle, problem.rows(), param_.compute_v, param_.subset_by_index) {}

 private:
  int32_t compute(int64_t index) override {
    if (!load_triangle(solver_.matrix(), input<T>(0), index, param_.upper)) return kInfoNonFinite;
    return solver_.solve() ? solver_.store(problem(), index) : kInfoNoConvergence;
  }

  EighParam param_;
  Eigensolver<T> solver_;
};

// sygvd, after powers of two on both sides of a and b have brought b's diagonal near 1.
template <class T>
class NaiveGeneralizedEigh final : public MatrixLoop {
 public:
  NaiveGeneralizedEigh(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        param_(problem.param<GeneralizedEigh>()),
        solver_(bundle, problem.rows(), param_.compute_v, param_.subset_by_index),
        b_(bundle, problem.rows(), problem.rows(), problem.rows()),
        scales_(bundle, 1, problem.rows()) {}

 private:
  int32_t compute(int64_t index) override {
    const Dense<T>&a = solver_.matrix(), &v = solver_.vectors();
    if (!load_triangle(a, input<T>(0), index, param_.upper) ||
        !load_triangle(b_, input<T>(1), index, param_.upper)) {
      return kInfoNonFinite;
    }
    const int exponent = balance(a);
    if (const int32_t info = factor_cholesky(b_)) return info;
    lapack::sygst_lower(a, b_);
    if (!a.is_finite()) return kInfoOverflow;
    if (!solver_.solve()) return kInfoNoConvergence;
    lapack::trsm_left(b_, /*upper=*/false, /*unit=*/false, v, /*adjoint=*/true);
    for (int j = 0; j < v.cols(); ++j) {
      for (int i = 0; i < v.rows(); ++i) v(i, j) *= scales_[i];
    }
    return v.is_finite() ? solver_.store(problem(), index, exponent) : kInfoOverflow;
  }

  // Also scales a's largest entry to about 1, and returns the exponent that undoes that.
  int balance(const Dense<T>& a) const {
    for (int i = 0; i < a.rows(); ++i) {
      scales_[i] = std::ldexp(Real<T>(1), -exponent_of(std::real(b_(i, i))) / 2);
    }
    long double largest = 0;
    for_lower([&](int i, int j, long double scale) {
      b_(i, j) = narrow<T>(Wide(b_(i, j)) * scale);
      largest = std::max(largest, larger_part(a(i, j)) * scale);
    });
    const int exponent = exponent_of(largest);
    const long double factor = std::ldexp(1.0L, -exponent);
    for_lower([&](int i, int j, long double scale) {
      a(i, j) = narrow<T>(Wide(a(i, j)) * (scale * factor));
    });
    return exponent;
  }

  template <class Visit>
  void for_lower(Visit visit) const {
    for (int j = 0; j < b_.cols(); ++j) {
      const long double scale = scales_[j];
      for (int i = j; i < b_.rows(); ++i) visit(i, j, scale * scales_[i]);
    }
  }

  GeneralizedEighParam param_;
  Eigensolver<T> solver_;
  Dense<T> b_;
  Dense<Real<T>> scales_;
};

// The function is taken in extended precision, whose range holds the values at their true scale.
template <class T>
class NaiveHermitianFunction final : public MatrixLoop {
 public:
  NaiveHermitianFunction(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        task_(Tasks<T, Real<T>>::of(problem, std::type_identity<HermitianFunction>{})),
        solver_(bundle, problem.rows(), true, std::nullopt),
        images_(bundle, 1, problem.rows()),
        dst_(bundle, problem.rows(), problem.rows(), problem.rows()) {}

 private:
  using Function = HermitianFunction::Function;

  int32_t compute(int64_t index) override {
    if (!solver_.matrix().load_hermitian(task_.src, index, Part::Lower)) return kInfoNonFinite;
    if (!solver_.solve()) return kInfoNoConvergence;
    const Dense<Real<T>> w = solver_.values();
    const long double unit = std::ldexp(1.0L, solver_.exponent());
    const long double noise = task_.rounding * unit * largest_size(w.values());
    long double largest = 0;
    for (int j = 0; j < w.size(); ++j) {
      images_[j] = image(std::max<long double>(w[j] * unit, task_.floor), noise);
      if (std::isnan(images_[j])) return kInfoOutsideDomain;
      largest = std::max(largest, std::abs(images_[j]));
    }
    if (std::isinf(largest)) return kInfoOverflow;
    const int exponent = exponent_of(largest);
    const auto weight = [&](int j) { return Real<T>(std::ldexp(images_[j], -exponent)); };
    hermitian_product(solver_.vectors(), weight, solver_.matrix(), dst_);
    dst_.scale(exponent);
    return dst_.store_result(task_.dst, index);
  }

  // NaN outside the domain.
  long double image(long double w, long double noise) const {
    constexpr long double kOutside = std::numeric_limits<long double>::quiet_NaN();
    if (task_.function == Function::Exp) return std::exp(w);
    const bool power = task_.function == Function::Power;
    if (w < 0 && !(power && std::trunc(task_.exponent) == task_.exponent)) {
      if (w < -noise) return kOutside;
      w = 0;
    }
    if (task_.function == Function::Sqrt) return std::sqrt(w);
    if (w == 0 && (!power || task_.exponent < 0)) return kOutside;
    return power ? std::pow(w, static_cast<long double>(task_.exponent)) : std::log(w);
  }

  HermitianFunctionTask<T> task_;
  Eigensolver<T> solver_;
  Dense<long double> images_;
  Dense<T> dst_;
};

}  // namespace

Algorithms eigh_algorithms() { return only_algorithm<NaiveEigh>("syevd"); }
Algorithms generalized_eigh_algorithms() { return only_algorithm<NaiveGeneralizedEigh>("sygvd"); }
Algorithms hermitian_function_algorithms() {
  return only_algorithm<NaiveHermitianFunction>("syevd");
}

}  // namespace ladnn::naive
