// The sizes at which the CPU backend changes method.
#pragma once

#include "common/tasks.h"

namespace ladnn::cpu::crossovers {

/// What sets one kind of task apart.
struct Profile {
  /// Real squares up to this side get unrolled code.
  int largest_unrolled;
  /// The shorter side up to which 16, 8, and fewer lanes beat LAPACK.
  int largest_sides[3];
  /// Nanoseconds for each element and each step of the factorisation.
  double step_cost;
  /// The side up to which matrices, taken one by one, beat LAPACK.
  int largest_one_by_one = 0;

  int largest_side(int lanes) const { return largest_sides[(lanes < 16) + (lanes < 8)]; }

  /// Roughly the time of one vector of matrices, which is also that of one matrix in LAPACK.
  double nanoseconds(const Problem& problem) const {
    double elements = 0;
    for (const Operand& operand : problem.operands) {
      const Matrices<void>& each = operand.matrices;
      if (each.batch.distinct().size() > 1) elements += static_cast<double>(each.rows * each.cols);
    }
    const auto steps = static_cast<double>(problem.min_side() + 8);
    return elements * (1 + step_cost * steps) * (is_complex(problem.dtype) ? 3 : 1);
  }
};

template <class Task>
inline constexpr Profile kProfile{8, {96, 96, 64}, 0.1, 1024};
template <class S>
inline constexpr Profile kProfile<CholeskyTask<S>>{8, {96, 96, 48}, 0.1, 1024};
template <class S>
inline constexpr Profile kProfile<SubstitutionTask<S>>{4, {64, 64, 64}, 0.1, 1024};
template <class S>
inline constexpr Profile kProfile<QRTask<S>>{4, {128, 128, 96}, 0.15, 192};
template <class S>
inline constexpr Profile kProfile<ReflectTask<S>>{0, {96, 96, 64}, 0.15, 96};
template <class S, class R>
inline constexpr Profile kProfile<EighTask<S, R>>{4, {128, 96, 96}, 0.6};
template <class S, class R>
inline constexpr Profile kProfile<SVDTask<S, R>>{4, {80, 72, 64}, 0.8};
template <class S>
inline constexpr Profile kProfile<HermitianFunctionTask<S>>{4, {96, 96, 96}, 0.6};
template <class S, class R>
inline constexpr Profile kProfile<GeneralizedEighTask<S, R>>{0, {96, 96, 96}, 0.6};
template <class S, class R>
inline constexpr Profile kProfile<SingularFunctionTask<S, R>>{4, {80, 72, 64}, 0.8};

/// Of the right-hand sides too.
inline int64_t longest_side(const Problem& problem) {
  int64_t side = 0;
  for (const Operand& operand : problem.operands) {
    side = std::max({side, operand.matrices.rows, operand.matrices.cols});
  }
  return side;
}

/// Of any task.
inline constexpr int kLargestUnrolledSide = 8;
/// Unrolled solves take one right-hand side, and up to this side also a square of them.
inline constexpr int kLargestUnrolledInverse = 4;
/// Up to this side, lanes are the default at every batch size, so that the bits never change.
inline constexpr int64_t kLargestInvariantSide = 32;
/// This bounds a thread's scratch.
inline constexpr int64_t kMostElementsForLanes = 16384;
/// Above the invariant side, LAPACK is faster until every thread can fill most of its lanes. Near
/// the largest side, lanes gain too little to make up for a vector that is mostly idle.
constexpr int64_t least_batch_for_each_thread(int lanes, int64_t side, int largest_side) {
  return 3 * side <= 2 * int64_t{largest_side} ? lanes - lanes / 4 : 2 * lanes;
}

/// Above this side, matrices that can go one by one do so in a batch of any size.
inline constexpr int kLargestSideTogether = 64;
/// Up to that side, so many matrices finish sooner one by one than in a vector.
constexpr int64_t most_one_by_one(int lanes, int64_t side) {
  return std::max<int64_t>(1, std::min<int64_t>(side, 40) * (lanes + 8) / 128);
}
/// This bounds their scratch.
inline constexpr int64_t kLongestSideOneByOne = 1024;
/// Complex matrices go one by one only up to this side.
constexpr int64_t longest_complex_side(DType dtype) { return dtype == DType::Complex64 ? 256 : 64; }
/// For so few columns, a copy of given factors for LAPACK costs more than the work. They go one by
/// one up to a side that only keeps their counts within an `int`.
inline constexpr int64_t kFewColumns = 8, kLongestSideWithFewColumns = 1 << 24;
/// With fewer lanes, it is faster to share a small complex matrix's many columns among them.
inline constexpr int kLeastLanesForComplexColumns = 8;
/// Rows are too short for the vectors where they are so many times as many as the columns.
inline constexpr int64_t kTallestShapeOneByOne = 4;
/// One such matrix takes this part of `Profile::nanoseconds`.
inline constexpr double kTimeOfOneByOne = 0.2;
/// Up to this side, one of our threads is as fast on a lone matrix as all of OpenBLAS's.
constexpr int64_t largest_side_for_one_thread(int lanes, DType dtype) {
  const int64_t numbers = is_complex(dtype) ? 2 : 1;
  return 8 * int64_t{lanes} * static_cast<int64_t>(size_in_bytes(dtype)) / (numbers * numbers);
}

/// The floats of a `WidenedTile`, which fill half of a small first-level cache.
inline constexpr int64_t kNumbersInTile = 4096;
/// The time to widen or to round one number.
inline constexpr double kNanosecondsToConvert = 0.25;

/// A thread is worth waking for about this much work.
inline constexpr double kLeastNanosecondsForThread = 25e3;
/// OpenBLAS's own threads serve a lone matrix from this side on.
inline constexpr int64_t kLeastSideForBlasThreads = 128;
/// They serve a batch if it has so many threads and so much side for each of its matrices.
inline constexpr int64_t kLeastThreadsForEachMatrix = 4, kSideForEachBlasThread = 512;

}  // namespace ladnn::cpu::crossovers
