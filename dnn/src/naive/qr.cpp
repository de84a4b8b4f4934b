// QR, and the operators on its packed form.
#include "ladnn/oprs/householder_apply.h"
#include "naive/algorithms.h"
#include "naive/lapack.h"
#include "naive/matrix_loop.h"

namespace ladnn::naive {
namespace {

// Reflectors below the diagonal of `a`, which has `width` columns, and their `count` factors.
template <class T>
struct Reflectors {
  Reflectors(WorkspaceBundle& bundle, int64_t rows, int64_t width, int64_t count, int64_t side)
      : a(bundle, rows, width, rows),
        tau(bundle, 1, count),
        work(bundle, 1, lapack::block_scratch(lapack::capped(side)), rows) {}

  // geqrf of the problem's input, scaled so that no norm leaves the range.
  int32_t factor(const Problem& problem, int64_t index) const {
    const Dense<T> src = a.first_columns(static_cast<int>(problem.cols()));
    if (!src.load(problem.input<T>(0), index)) return kInfoNonFinite;
    const int exponent = src.normalise();
    lapack::geqrf(src, tau, work);
    src.scale(exponent, Part::Upper);
    return src.is_finite() ? kInfoSuccess : kInfoOverflow;
  }

  // Reads the problem's first two inputs, and says whether they are finite.
  bool load(const Problem& problem, int64_t index, bool conjugate = false) const {
    const auto input = [&](size_t i) {
      return conjugate ? problem.input<T>(i).conjugated() : problem.input<T>(i);
    };
    return tau.size() == 0 ||
           (a.first_columns(tau.size()).load(input(0), index, Part::StrictlyLower) &&
            tau.load(input(1), index));
  }

  Dense<T> a, tau, work;
};

template <class T>
class NaiveHouseholder final : public MatrixLoop {
 public:
  NaiveHouseholder(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        packed_(bundle, problem.rows(), problem.cols(), problem.min_side(), problem.cols()) {}

 private:
  int32_t compute(int64_t index) override {
    if (const int32_t info = packed_.factor(problem(), index)) return info;
    packed_.a.store(output<T>(0), index);
    packed_.tau.store(output<T>(1), index);
    return kInfoSuccess;
  }

  Reflectors<T> packed_;
};

template <class T>
class NaiveQR final : public MatrixLoop {
 public:
  NaiveQR(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        q_(problem.output<T>(0)),
        packed_(bundle, problem.rows(), std::max(problem.cols(), q_.cols), problem.min_side(),
                std::max(problem.cols(), q_.cols)) {}

 private:
  int32_t compute(int64_t index) override {
    if (const int32_t info = packed_.factor(problem(), index)) return info;
    packed_.a.store(output<T>(1), index, Part::Upper);
    if (q_.cols == 0) return kInfoSuccess;
    const Dense<T> q = packed_.a.first_columns(static_cast<int>(q_.cols));
    lapack::orgqr(q, packed_.tau, packed_.work);
    return q.store_result(q_, index);
  }

  Matrices<T> q_;
  Reflectors<T> packed_;
};

template <class T>
class NaiveHouseholderProduct final : public MatrixLoop {
 public:
  NaiveHouseholderProduct(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        packed_(bundle, problem.rows(), problem.cols(), problem.input(1).cols, problem.cols()) {}

 private:
  int32_t compute(int64_t index) override {
    if (!packed_.load(problem(), index)) return kInfoNonFinite;
    lapack::orgqr(packed_.a, packed_.tau, packed_.work);
    return packed_.a.store_result(output<T>(0), index);
  }

  Reflectors<T> packed_;
};

template <class T>
class NaiveHouseholderApply final : public MatrixLoop {
 public:
  NaiveHouseholderApply(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        param_(problem.param<HouseholderApply>()),
        source_(problem.input<T>(2)),
        packed_(bundle, problem.rows(), problem.input(1).cols, problem.input(1).cols,
                param_.left ? source_.cols : source_.rows),
        c_(bundle, source_.rows, source_.cols, std::max(source_.rows, source_.cols)) {}

 private:
  int32_t compute(int64_t index) override {
    // The transpose is the adjoint of the conjugate.
    if (!packed_.load(problem(), index, param_.op == Op::Transpose) || !c_.load(source_, index)) {
      return kInfoNonFinite;
    }
    lapack::ormqr(param_.left, param_.op != Op::None, packed_.a, packed_.tau, c_, packed_.work);
    return c_.store_result(output<T>(0), index);
  }

  HouseholderApplyParam param_;
  Matrices<const T> source_;
  Reflectors<T> packed_;
  Dense<T> c_;
};

}  // namespace

Algorithms qr_algorithms() { return only_algorithm<NaiveQR>("geqrf"); }
Algorithms householder_algorithms() { return only_algorithm<NaiveHouseholder>("geqrf"); }
Algorithms householder_product_algorithms() {
  return only_algorithm<NaiveHouseholderProduct>("orgqr");
}
Algorithms householder_apply_algorithms() { return only_algorithm<NaiveHouseholderApply>("ormqr"); }

}  // namespace ladnn::naive
