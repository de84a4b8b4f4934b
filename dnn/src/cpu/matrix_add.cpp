// Memory is the limit here, so the baseline instruction set serves. Operands that lie in the
// output's order are summed as one long row; others in bands, which keep columns in the cache.
#include "cpu/matrix_add.h"

#include "cpu/backend.h"
#include "ladnn/oprs/matrix_add.h"

namespace ladnn::cpu {
namespace {

// One operand times its factor.
template <class T>
struct Term {
  using R = decltype(std::real(T{}));
  Matrices<const T> view;
  R re, im;

  Term(const Matrices<const T>& view, std::complex<double> factor)
      : view(view), re(static_cast<R>(factor.real())), im(static_cast<R>(factor.imag())) {}

  // Written out, since the library's product checks for NaN and does not vectorise.
  T of(const T& x) const {
    if constexpr (std::is_same_v<T, R>) {
      return re * x;
    } else {
      const R x_im = x.imag() * (view.conjugate ? R(-1) : R(1));
      return {re * x.real() - im * x_im, re * x_im + im * x.real()};
    }
  }
  bool is_flat() const { return view.is_packed() && view.col_stride == 1; }
};

template <class T>
class Sum {
 public:
  static void run(const Problem& problem) {
    const Sum sum(problem, problem.param<MatrixAdd>());
    sum.reads_b_ ? sum.template share<true>(problem) : sum.template share<false>(problem);
  }

 private:
  static constexpr int64_t kBand = 16, kPiece = 4096;
  static constexpr double kNanosecondsForElement = 0.05 * sizeof(T);

  Sum(const Problem& problem, const MatrixAddParam& param)
      : a_(problem.input<T>(0).apply(param.op_a), param.alpha),
        b_(problem.input<T>(1).apply(param.op_b), param.beta),
        dst_(problem.output<T>(0)),
        reads_b_(param.beta != 0.0) {}

  template <bool ReadsB>
  void share(const Problem& problem) const {
    const Threads& threads = threads_of(problem);
    const int64_t elements = problem.batch_size() * dst_.rows * dst_.cols;
    const int workers = threads.workers_for(elements, kNanosecondsForElement);
    if (a_.is_flat() && (!ReadsB || b_.is_flat())) {
      threads.share(workers, elements, kPiece,
                    [&](int, int64_t first, int64_t end) { add_flat<ReadsB>(first, end); });
    } else {
      const int64_t bands = problem.batch_size() * ((dst_.rows + kBand - 1) / kBand);
      threads.share(workers, bands, 1,
                    [&](int, int64_t first, int64_t end) { add_bands<ReadsB>(first, end); });
    }
  }

  template <bool ReadsB>
  void add_flat(int64_t first, int64_t end) const {
    const Term<T> a = a_, b = b_;
    T* dst = dst_.data;
#pragma omp simd
    for (int64_t i = first; i < end; ++i) {
      dst[i] = ReadsB ? a.of(a.view.data[i]) + b.of(b.view.data[i]) : a.of(a.view.data[i]);
    }
  }

  template <bool ReadsB>
  void add_bands(int64_t first, int64_t end) const {
    const Term<T> a = a_, b = b_;
    const int64_t rows = dst_.rows, cols = dst_.cols, bands = (rows + kBand - 1) / kBand;
    for (int64_t index = first / bands, top = first % bands * kBand; first < end; ++first) {
      const T *x = a.view.at(index), *y = ReadsB ? b.view.at(index) : nullptr;
      T* dst = dst_.at(index);
      for (int64_t left = 0; left < cols; left += 4 * kBand) {
        for (int64_t i = top; i < std::min(top + kBand, rows); ++i) {
          for (int64_t j = left; j < std::min(left + 4 * kBand, cols); ++j) {
            const T value = a.of(x[a.view.offset(i, j)]);
            dst[i * cols + j] = ReadsB ? value + b.of(y[b.view.offset(i, j)]) : value;
          }
        }
      }
      if ((top += kBand) >= rows) top = 0, ++index;
    }
  }

  Term<T> a_, b_;
  Matrices<T> dst_;
  bool reads_b_;
};

}  // namespace

Algorithms matrix_add_algorithms() {
  return {make_algorithm<Sum, std::complex>("elementwise", Attribute::BATCH_INVARIANT)};
}

}  // namespace ladnn::cpu
