// LU, and the determinants that come from it.
#include <numbers>
#include <numeric>

#include "naive/algorithms.h"
#include "naive/elimination.h"
#include "naive/matrix_loop.h"

namespace ladnn::naive {
namespace {

template <class T>
class NaiveLU final : public MatrixLoop {
 public:
  NaiveLU(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem), factors_(bundle, problem.rows(), problem.cols()) {}

 private:
  int32_t compute(int64_t index) override {
    const int32_t info = factors_.factor([&] { return factors_.lu.load(input<T>(0), index); });
    if (info == kInfoNonFinite) return info;
    if (factors_.overflowed) return kInfoOverflow;
    factors_.lu.store(output<T>(0), index);
    std::ranges::copy(factors_.pivots.values(), pivots(index));
    return info;
  }

  void on_failure(int64_t index, int32_t info) override {
    if (info > 0) return;  // a singular matrix has valid factors
    fill_with_nan(problem(), 0, index);
    std::iota(pivots(index), pivots(index) + factors_.pivots.size(), 1);
  }

  int32_t* pivots(int64_t index) const { return output<int32_t>(1).at(index); }

  Elimination<T> factors_;
};

// Finds each determinant as mantissa * 2^exponent.
template <class T>
class Determinant : public MatrixLoop {
 public:
  Determinant(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem), factors_(bundle, problem.rows(), problem.rows()) {}

 private:
  // A `Wide` holds the product of so many elements.
  static constexpr int kFactorsInRange = 8;

  virtual void store(int64_t index, Wide mantissa, int exponent) const = 0;

  int32_t compute(int64_t index) final {
    const Dense<T>& lu = factors_.lu;
    const int32_t info = factors_.factor([&] { return load_with_scaled_rows(index); });
    if (info == kInfoNonFinite) return info;
    if (info == 0 && factors_.overflowed) return kInfoOverflow;
    Wide mantissa = info == 0 ? 1 : 0;
    for (int i = 0; info == 0 && i < lu.rows(); ++i) {
      mantissa *= Wide(factors_.pivots[i] == i + 1 ? lu(i, i) : -lu(i, i));
      if (i % kFactorsInRange != 0 && i + 1 < lu.rows()) continue;
      const int excess = exponent_of(larger_part(mantissa));
      mantissa = times_power_of_two(mantissa, -excess);
      exponent_ += excess;
    }
    store(index, mantissa, exponent_);
    return kInfoSuccess;
  }

  bool load_with_scaled_rows(int64_t index) {
    const Dense<T>& a = factors_.lu;
    if (!a.load(input<T>(0).transposed(), index)) return false;
    exponent_ = 0;
    for (int i = 0; i < a.cols(); ++i) {
      const int own = exponent_of(largest_size(parts_of(a.column(i))));
      scale_by_power_of_two(a.column(i), -own);
      exponent_ += own;
    }
    transpose_in_place(a.data(), a.rows());
    return true;
  }

  Elimination<T> factors_;
  int exponent_ = 0;
};

template <class T>
class NaiveDet final : public Determinant<T> {
 public:
  using Determinant<T>::Determinant;

 private:
  void store(int64_t index, Wide mantissa, int exponent) const override {
    *this->template output<T>(0).at(index) = narrow<T>(times_power_of_two(mantissa, exponent));
  }
};

template <class T>
class NaiveSlogDet final : public Determinant<T> {
 public:
  using Determinant<T>::Determinant;

 private:
  void store(int64_t index, Wide mantissa, int exponent) const override {
    const long double size = std::abs(mantissa);
    *this->template output<T>(0).at(index) = size == 0 ? T{} : narrow<T>(mantissa / size);
    *this->template output<Real<T>>(1).at(index) =
        static_cast<Real<T>>(std::log(size) + exponent * std::numbers::ln2_v<long double>);
  }
};

}  // namespace

Algorithms lu_algorithms() { return only_algorithm<NaiveLU>("getrf"); }
Algorithms det_algorithms() { return only_algorithm<NaiveDet>("getrf"); }
Algorithms slogdet_algorithms() { return only_algorithm<NaiveSlogDet>("getrf"); }

}  // namespace ladnn::naive
