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
  R re, im, sign;

  Term(const Matrices<const T>& view, std::complex<double> factor)
      : view(view),
        re(static_cast<R>(factor.real())),
        im(static_cast<R>(factor.imag())),
        sign(view.conjugate ? -1 : 1) {}

  static R part(const T* x, int which) { return reinterpret_cast<const R*>(x)[which]; }
  R real(const T* x) const {
    if constexpr (std::is_same_v<T, R>) {
      return re * *x;
    } else {
      return re * part(x, 0) - sign * im * part(x, 1);
    }
  }
  R imag(const T* x) const { return sign * re * part(x, 1) + im * part(x, 0); }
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
  using R = typename Term<T>::R;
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
    const T *x = a.view.data, *y = ReadsB ? b.view.data : x;
    T* dst = dst_.data;
#pragma omp simd
    for (int64_t i = first; i < end; ++i) add<ReadsB>(a, x + i, b, y + i, dst + i);
  }

  // Part by part, since the library's complex product checks for NaN and does not vectorise.
  template <bool ReadsB>
  static void add(const Term<T>& a, const T* x, const Term<T>& b, const T* y, T* sum) {
    R* parts = reinterpret_cast<R*>(sum);
    parts[0] = ReadsB ? a.real(x) + b.real(y) : a.real(x);
    if constexpr (!std::is_same_v<T, R>) parts[1] = ReadsB ? a.imag(x) + b.imag(y) : a.imag(x);
  }

  template <bool ReadsB>
  void add_bands(int64_t first, int64_t end) const {
    const Term<T> a = a_, b = b_;
    const int64_t rows = dst_.rows, cols = dst_.cols, bands = (rows + kBand - 1) / kBand;
    for (int64_t index = first / bands, top = first % bands * kBand; first < end; ++first) {
      const T *x = a.view.at(index), *y = b.view.at(index);
      T* dst = dst_.at(index);
      for (int64_t left = 0; left < cols; left += 4 * kBand) {
        for (int64_t i = top; i < std::min(top + kBand, rows); ++i) {
          for (int64_t j = left; j < std::min(left + 4 * kBand, cols); ++j) {
            add<ReadsB>(a, x + a.view.offset(i, j), b, y + b.view.offset(i, j), dst + i * cols + j);
          }
        }
      }
      top += kBand;
      if (top >= rows) top = 0, ++index;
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
