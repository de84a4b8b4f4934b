// The frame of every naive algorithm: one matrix at a time, each with its own `info`.
#pragma once

#include "common/algorithm.h"
#include "naive/dense.h"

namespace ladnn::naive {

class MatrixLoop {
 public:
  explicit MatrixLoop(const Problem& problem) : problem_(problem) {}
  MatrixLoop(const MatrixLoop&) = delete;
  MatrixLoop& operator=(const MatrixLoop&) = delete;
  virtual ~MatrixLoop() = default;

  void run();

 protected:
  const Problem& problem() const { return problem_; }
  template <class T>
  Matrices<const T> input(size_t i) const {
    return problem_.input<T>(i);
  }
  template <class T>
  Matrices<T> output(size_t i) const {
    return problem_.output<T>(i);
  }

 private:
  /// Writes the outputs of one matrix, unless it fails, and returns its `info`.
  virtual int32_t compute(int64_t index) = 0;
  /// Writes the outputs of a matrix whose `info` is not 0: NaN, unless overridden.
  virtual void on_failure(int64_t index, int32_t info);

  Problem problem_;
};

/// Moves the batch axes that broadcast the first input to the end, so that all uses of one matrix
/// come in a row. The outputs' batches, `info`'s too, are then no longer in order.
Problem with_repeats_last(const Problem& problem);

/// Fills matrix `index` of floating output `output`.
void fill_with_nan(const Problem& problem, size_t output, int64_t index);

template <template <class> class Impl>
Algorithms only_algorithm(const char* name) {
  return {make_algorithm<Impl, std::complex>(name, Attribute::BATCH_INVARIANT)};
}

}  // namespace ladnn::naive
