// Test matrices, after LAPACK's test suite, and whole inputs that suit an operator.
#pragma once

#include "support/item.h"

namespace ladnn::test {

enum class Kind {
  Gaussian,
  Zero,
  Identity,
  Diagonal,
  EvenSpectrum,       ///< from 1 down to 1/n
  GeometricSpectrum,  ///< from 1 down to epsilon
  ClusteredSpectrum,  ///< two clusters, a few epsilons wide
  RankDeficient,
  GradedRows,
  NearOverflow,
  NearUnderflow,
  Wilkinson,
  GluedWilkinson,
  ZeroColumn,
  Indefinite,      ///< Gaussian, but with a negative minor where it should be positive definite
  NonFiniteFirst,  ///< one NaN or Inf in the part of the first input that is read
  NonFiniteLast,   ///< the same in the last input
  Mixed,           ///< each of the others in turn
};
inline constexpr int64_t kMixedPeriod = static_cast<int64_t>(Kind::Mixed);

const char* to_string(Kind kind);
/// The kind of matrix `index` in a batch of `kind`.
Kind kind_at(Kind kind, int64_t index);

enum class Structure { General, Hermitian, PositiveDefinite };

/// A matrix whose kind suits the range and precision of `dtype`. Equal seeds give equal matrices.
Matrix generate_matrix(Kind kind, Structure structure, int64_t rows, int64_t cols, DType dtype,
                       uint64_t seed);

struct Generator {
  Kind kind = Kind::Gaussian;
  uint64_t seed = 0;
  /// Whether all that the operator must not read is NaN. If not, Hermitian inputs are full.
  bool poison_unread = false;

  /// Inputs with these layouts: positive definite for `Cholesky`, factors for `LUSolve`, and so on.
  HostTensors inputs(const Operation& operation, std::span<const TensorLayout> layouts) const;
};

/// Contiguous layouts for `batch` matrices of m x n, with `r` right-hand sides where there are any.
/// Square operators take no notice of n.
std::vector<TensorLayout> input_layouts(const Operation& operation, DType dtype, IndexList batch,
                                        int64_t m, int64_t n, int64_t r = 1);

}  // namespace ladnn::test
