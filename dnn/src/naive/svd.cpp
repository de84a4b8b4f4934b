// SVD, and the operators that rest on it: Polar, PseudoInverse and LeastSquares.
#include "common/tasks.h"
#include "naive/algorithms.h"
#include "naive/matrix_loop.h"
#include "naive/svd_solvers.h"
#include "naive/vectors.h"

namespace ladnn::naive {
namespace {

template <class T>
class NaiveWholeSvd final : public MatrixLoop {
 public:
  NaiveWholeSvd(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        svd_(bundle, problem.rows(), problem.cols(), job(problem.param<SVD>())) {}

 private:
  static char job(const SVDParam& param) {
    if (!param.compute_uv) return 'N';
    return param.full_matrices ? 'A' : 'S';
  }

  int32_t compute(int64_t index) override {
    if (const int32_t info = svd_.factor(input<T>(0), index)) return info;
    if (svd_.job != 'N') store_vectors(index);
    svd_.s.scale(svd_.exponent);
    return svd_.s.store_result(output<Real<T>>(1), index);
  }

  void store_vectors(int64_t index) const {
    // LAPACK is done with `a`, and turning `vt` a column at a time follows its memory.
    const std::span phases = svd_.a.values().first(svd_.s.size());
    for (int k = 0; k < svd_.s.size(); ++k) phases[k] = fix_phase(svd_.u, k);
    for (int j = 0; j < svd_.vt.cols(); ++j) {
      std::ranges::transform(phases, svd_.vt.column(j), svd_.vt.column(j).begin(),
                             std::multiplies{});
    }
    svd_.u.store(output<T>(0), index);
    svd_.vt.store(output<T>(2), index);
  }

  WholeSvd<T> svd_;
};

template <class T>
class NaiveSvdSubset final : public MatrixLoop {
 public:
  NaiveSvdSubset(const Problem& problem, WorkspaceBundle& bundle, IndexRange subset)
      : MatrixLoop(problem),
        first_(static_cast<int>(subset.first)),
        count_(static_cast<int>(subset.last + 1 - subset.first)),
        u_(bundle, problem.rows(), problem.output(0).cols, problem.max_side()),
        v_(bundle, problem.cols(), u_.cols(), problem.max_side()),
        svd_(bundle, problem.rows(), problem.cols(), u_.cols()) {}

 private:
  using Side = typename FactoredSvd<T>::Side;

  int32_t compute(int64_t index) override {
    if (const int32_t info = svd_.factor(input<T>(0), index)) return info;
    if (u_.cols() > 0) store_vectors(index);
    const Dense<Real<T>> s = svd_.values().columns(first_, count_);
    s.scale(svd_.exponent());
    return s.store_result(output<Real<T>>(1), index);
  }

  void store_vectors(int64_t index) const {
    for (const auto& [side, vectors] : {std::pair(Side::Left, u_), {Side::Right, v_}}) {
      vectors.assign(svd_.inner_vectors(side).columns(first_, count_));
      svd_.reflect(side, /*adjoint=*/false, vectors);
    }
    for (int j = 0; j < count_; ++j) {
      const T phase = fix_phase(u_, j);
      for (T& z : v_.column(j)) z *= conjugate(phase);
    }
    u_.store(output<T>(0), index);
    v_.store(output<T>(2).adjoint(), index);
  }

  int first_, count_;
  Dense<T> u_, v_;
  FactoredSvd<T> svd_;
};

template <class T>
class NaiveSvd {
 public:
  NaiveSvd(const Problem& problem, WorkspaceBundle& bundle) {
    const auto& subset = problem.param<SVD>().subset_by_index;
    if (subset) {
      loop_ = &subset_.emplace(problem, bundle, *subset);
    } else {
      loop_ = &whole_.emplace(problem, bundle);
    }
  }
  void run() { loop_->run(); }

 private:
  std::optional<NaiveWholeSvd<T>> whole_;
  std::optional<NaiveSvdSubset<T>> subset_;
  MatrixLoop* loop_;
};

// The angles t_j with the sum `total` that maximise the sum of s_j cos t_j. Then s_j sin t_j is one
// constant, and the sum is concave in the last angle, so bisection finds its first crossing.
template <class R>
void share_angle(double total, const Dense<R>& s, const Dense<double>& angles) {
  const int last = s.size() - 1;
  const auto set_others = [&](double angle) {
    double sum = 0;
    for (int j = 0; j < last; ++j) {
      const double ratio = s[j] > 0 ? static_cast<double>(s[last]) / s[j] : 0;
      const double cosine =
          std::hypot(std::sqrt((1 - ratio) * (1 + ratio)), ratio * std::cos(angle));
      sum += angles[j] = std::atan2(ratio * std::sin(angle), cosine);
    }
    return sum;
  };
  double short_of = 0, past = total;
  for (int step = 0; step < std::numeric_limits<R>::digits + 16; ++step) {
    const double middle = (short_of + past) / 2;
    (std::abs(middle + set_others(middle)) < std::abs(total) ? short_of : past) = middle;
  }
  angles[last] = total - set_others(past);
}

// With src = left * diag(s) * right^H: u = left * diag(turns) * right^H, and h has s / turns.
template <class T>
class NaivePolar final : public MatrixLoop {
 public:
  NaivePolar(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        param_(problem.param<Polar>()),
        svd_(bundle, problem.rows(), problem.cols(), 'S'),
        h_(bundle, problem.output(1).rows, problem.output(1).rows, problem.max_side()),
        basis_(bundle, h_.rows(), problem.min_side(), problem.max_side()),
        weighted_(bundle, h_.rows(), problem.min_side(), problem.max_side()),
        turns_(bundle, 1, problem.min_side()),
        angles_(bundle, 1, problem.min_side()),
        pivots_(bundle, 1, problem.min_side()) {}

 private:
  int32_t compute(int64_t index) override {
    if (const int32_t info = svd_.factor(input<T>(0), index)) return info;
    const Dense<T>& u = svd_.a;
    std::ranges::fill(turns_.values(), T{1});
    lapack::gemm(svd_.u, false, svd_.vt, false, u);
    if (param_.nearest_rotation) choose_turns(determinant_of_unitary(u));
    const int32_t info = param_.compute_h ? store_h(index) : kInfoSuccess;
    if (param_.nearest_rotation) {
      weigh_columns(
          svd_.u, [&](int j) { return turns_[j]; }, svd_.u);
      lapack::gemm(svd_.u, false, svd_.vt, false, u);
    }
    u.store(output<T>(0), index);
    return info;
  }

  // Overwrites `q`.
  Wide determinant_of_unitary(const Dense<T>& q) const {
    lapack::getrf(q, pivots_);
    Wide phase = 1;
    for (int i = 0; i < q.rows(); ++i) {
      phase *= Wide(pivots_[i] == i + 1 ? q(i, i) : -q(i, i)) / std::abs(Wide(q(i, i)));
    }
    return phase;
  }

  void choose_turns(Wide determinant) const {
    if constexpr (kIsComplex<T>) {
      share_angle(-static_cast<double>(std::arg(determinant)), svd_.s, angles_);
      for (int j = 0; j < turns_.size(); ++j) turns_[j] = T(std::polar(1.0, angles_[j]));
    } else if (determinant.real() < 0) {
      turns_[turns_.size() - 1] = -1;
    }
  }

  int32_t store_h(int64_t index) const {
    for (int j = 0; j < basis_.cols(); ++j) {
      for (int i = 0; i < basis_.rows(); ++i) {
        basis_(i, j) = param_.left ? svd_.u(i, j) : conjugate(svd_.vt(j, i));
      }
    }
    hermitian_product(
        basis_, [&](int j) { return svd_.s[j] * std::real(turns_[j]); }, weighted_, h_);
    if constexpr (kIsComplex<T>) {
      const int last = turns_.size() - 1;
      for (int i = 0; i < h_.rows(); ++i) h_(i, i).imag(0 - svd_.s[last] * turns_[last].imag());
    }
    h_.scale(svd_.exponent);
    return h_.store_result(output<T>(1), index);
  }

  PolarParam param_;
  WholeSvd<T> svd_;
  Dense<T> h_, basis_, weighted_, turns_;
  Dense<double> angles_;
  Dense<int> pivots_;
};

// The reciprocals of the values that are kept, times 2^exponent, which centres them in the range.
template <class R>
struct Reciprocals {
  Reciprocals(const Dense<R>& s, double rcond)
      : s(s),
        rank(static_cast<int32_t>(
            std::ranges::count_if(s.values(), [&](R value) { return value > rcond * s[0]; }))),
        exponent(rank > 0 ? exponent_of(s[rank - 1]) / 2 : 0) {}

  R operator()(int j) const { return j < rank ? 1 / std::ldexp(s[j], -exponent) : 0; }

  Dense<R> s;
  int32_t rank;
  int exponent;
};

// The second output of both operators is the rank.
template <class Opr, class T>
class RankLoop : public MatrixLoop {
 protected:
  explicit RankLoop(const Problem& problem)
      : MatrixLoop(problem),
        rcond_(Tasks<T, Real<T>>::of(problem, std::type_identity<Opr>{}).rcond) {}

  Reciprocals<Real<T>> invert_and_store_rank(const Dense<Real<T>>& s, int64_t index) const {
    const Reciprocals<Real<T>> reciprocals(s, rcond_);
    *output<int32_t>(1).at(index) = reciprocals.rank;
    return reciprocals;
  }

 private:
  void on_failure(int64_t index, int32_t /*info*/) override {
    fill_with_nan(problem(), 0, index);
    *output<int32_t>(1).at(index) = -1;
    if (std::is_same_v<Opr, LeastSquares>) fill_with_nan(problem(), 2, index);
  }

  double rcond_;
};

template <class T>
class NaivePseudoInverse final : public RankLoop<PseudoInverse, T> {
 public:
  NaivePseudoInverse(const Problem& problem, WorkspaceBundle& bundle)
      : RankLoop<PseudoInverse, T>(problem),
        src_(problem.input<T>(0)),
        dst_(problem.output<T>(0)),
        svd_(bundle, problem.rows(), problem.cols(), dst_.rows > 0 ? 'S' : 'N') {}

 private:
  int32_t compute(int64_t index) override {
    if (const int32_t info = svd_.factor(src_, index)) return info;
    const auto reciprocals = this->invert_and_store_rank(svd_.s, index);
    if (svd_.job == 'N') return kInfoSuccess;
    const Dense<T>& adjoint = svd_.a;
    weigh_columns(svd_.u, reciprocals, svd_.u);
    lapack::gemm(svd_.u, false, svd_.vt, false, adjoint);
    adjoint.scale(-reciprocals.exponent - svd_.exponent);
    return adjoint.store_result(dst_.adjoint(), index);
  }

  Matrices<const T> src_;
  Matrices<T> dst_;
  WholeSvd<T> svd_;
};

// Each right-hand side has its own scale.
template <class T>
class NaiveLeastSquares final : public RankLoop<LeastSquares, T> {
 public:
  NaiveLeastSquares(const Problem& problem, WorkspaceBundle& bundle)
      : RankLoop<LeastSquares, T>(with_repeats_last(problem)),
        b_(bundle, problem.rows(), problem.input(1).cols, problem.max_side()),
        x_(bundle, problem.cols(), b_.cols(), problem.max_side()),
        coordinates_(bundle, problem.min_side(), b_.cols(), problem.max_side()),
        inner_(bundle, problem.min_side(), problem.min_side(), problem.max_side()),
        s_(bundle, 1, problem.min_side()),
        exponents_(bundle, 1, b_.cols()),
        svd_(bundle, problem.rows(), problem.cols(), b_.cols()) {}

 private:
  using Side = typename FactoredSvd<T>::Side;

  int32_t compute(int64_t index) override {
    const Problem& problem = this->problem();
    if (const T* a = problem.input<T>(0).at(index); a != factored_) {
      factored_ = a;
      factor_info_ = svd_.factor(problem.input<T>(0), index);
    }
    if (b_.cols() > 0 && !b_.load(problem.input<T>(1), index)) return kInfoNonFinite;
    if (factor_info_ != 0) return factor_info_;
    s_.assign(svd_.values());
    s_.scale(svd_.exponent());
    s_.store(problem.output<Real<T>>(2), index);
    const auto reciprocals = this->invert_and_store_rank(svd_.values(), index);
    if (b_.cols() == 0) return kInfoSuccess;

    for (int j = 0; j < b_.cols(); ++j) exponents_[j] = b_.columns(j, 1).normalise();
    solve(reciprocals);
    for (int j = 0; j < x_.cols(); ++j) {
      x_.columns(j, 1).scale(exponents_[j] - reciprocals.exponent - svd_.exponent());
    }
    return x_.store_result(problem.output<T>(0), index);
  }

  void solve(const Reciprocals<Real<T>>& reciprocals) const {
    svd_.reflect(Side::Left, /*adjoint=*/true, b_);
    inner_.assign(svd_.inner_vectors(Side::Left));
    lapack::gemm(inner_, true, b_, false, coordinates_);
    inner_.assign(svd_.inner_vectors(Side::Right));
    weigh_columns(inner_, reciprocals, inner_);
    std::ranges::fill(x_.values(), T{});
    lapack::gemm(inner_, false, coordinates_, false, x_);
    svd_.reflect(Side::Right, /*adjoint=*/false, x_);
  }

  Dense<T> b_, x_, coordinates_, inner_;
  Dense<Real<T>> s_;
  Dense<int> exponents_;
  FactoredSvd<T> svd_;
  const T* factored_ = nullptr;
  int32_t factor_info_ = 0;
};

}  // namespace

Algorithms svd_algorithms() { return only_algorithm<NaiveSvd>("gesdd"); }
Algorithms polar_algorithms() { return only_algorithm<NaivePolar>("gesdd"); }
Algorithms pseudo_inverse_algorithms() { return only_algorithm<NaivePseudoInverse>("gesdd"); }
Algorithms least_squares_algorithms() { return only_algorithm<NaiveLeastSquares>("bdsdc"); }

}  // namespace ladnn::naive
