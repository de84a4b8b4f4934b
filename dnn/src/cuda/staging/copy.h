// Moves matrices of any size between any two layouts. Masking, conjugation, scaling and screening
// all happen in that one pass.
#pragma once

#include "cuda/staging/scaling.h"
#include "cuda/staging/status.h"

namespace ladnn::cuda::staging {

enum class Diagonal {
  Plain,
  Ones,      ///< not read
  Real,      ///< the imaginary part is dropped unseen
  NonZero,   ///< a zero is `Fault::BadDiagonal`
  Positive,  ///< anything else is `Fault::BadDiagonal`
  Pivots     ///< a zero is `Fault::SingularLU`
};

struct Copy {
  /// What is read. The rest comes out zero.
  Part part = {};
  Diagonal diagonal = Diagonal::Plain;
  Scaling scaling = {};
  /// With a status, NaN and Inf are reported and become zeros, so the next step meets none.
  Status status = {};
  Fault non_finite_means = Fault::NonFinite;
  /// What lies outside `part` will not be read, and may be left as it is.
  bool spares_rest = false;
  /// With `Part::lower()`: the upper triangle is its adjoint rather than zero. Not in place.
  bool mirrors = false;
};

/// `to` gives the shape: `from` is cropped or padded with zeros. The two may be the same view.
template <class T>
void copy(const CudaBackend& backend, const Matrices<const T>& from, const Matrices<T>& to,
          const Copy& how = {});

/// Fills in `how.scaling` from the entries that it applies to.
template <class T>
void measure(const CudaBackend& backend, const Matrices<const T>& from, const Copy& how);

/// Brings an input in, measuring it first if it is to be scaled.
template <class T>
void load(const CudaBackend& backend, const Matrices<const T>& from, const Matrices<T>& to,
          const Copy& how) {
  if (how.scaling.magnitudes.data) measure(backend, from, how);
  copy(backend, from, to, how);
}

/// Takes a result out. NaN or Inf in it is an overflow, since the inputs were screened.
template <class T>
void store(const CudaBackend& backend, const Matrices<T>& from, const Matrices<T>& to, Copy how) {
  how.non_finite_means = Fault::Overflow;
  copy(backend, from.template as<const T>(), to, how);
}

template <class T>
Matrices<T> take_column_major(WorkspaceBundle& bundle, int64_t rows, int64_t cols,
                              const Batch& batch) {
  T* data = bundle.take<T>(batch.size(), rows, cols);
  // Sizes that the bundle has refused could overflow in the strides.
  if (bundle.refusal()) return {.rows = rows, .cols = cols, .batch = batch};
  return Matrices<T>::column_major(data, rows, cols, batch);
}

template <class T>
Matrices<T> take_row_major(WorkspaceBundle& bundle, int64_t height, int64_t width,
                           const Batch& batch) {
  return take_column_major<T>(bundle, width, height, batch).transposed();
}

/// The `rows` x `cols` entries from (row, col) on. Null data, as in planning, stays null.
template <class T>
Matrices<T> block(Matrices<T> matrices, int64_t row, int64_t col, int64_t rows, int64_t cols) {
  if (matrices.data) matrices.data += matrices.offset(row, col);
  matrices.rows = rows, matrices.cols = cols;
  return matrices;
}

/// The same matrices with only their first `cols` columns.
template <class T>
Matrices<T> first_columns(Matrices<T> matrices, int64_t cols) {
  matrices.cols = cols;
  return matrices;
}

}  // namespace ladnn::cuda::staging
