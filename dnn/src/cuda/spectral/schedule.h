// How a reduction to tridiagonal or bidiagonal form is spread over the device. It runs in stages,
// a launch each, so that fewer blocks hold a matrix as its unreduced part shrinks.
#pragma once

#include "cuda/backend.h"
#include "cuda/spectral/crossovers.h"

namespace ladnn::cuda::spectral {

enum class Form { Tridiagonal, Bidiagonal };

/// Who holds the unreduced part of a matrix.
enum class Holder {
  Block,   ///< one block, in shared memory
  Team,    ///< the resident blocks of a team, in shared memory
  Device,  ///< all blocks, with what does not fit left in global memory
};

inline constexpr int kMostThreads = 512;
/// Elements at the start of a block's scratch, for scalars and for the sums of its warps.
inline constexpr int kNotes = 40;

/// A reduction that spills leaves the matrix as it is for up to this many steps. A matrix
/// product then applies them all.
LADNN_PORTABLE constexpr int panel_steps(size_t element_size) {
  return element_size < 16 ? 64 : 32;
}

/// The most columns of a bidiagonalisation that spills that a block has in registers.
LADNN_PORTABLE constexpr int columns_at_once(size_t element_size) {
  return element_size == 4 ? 8 : 4;
}

struct Stage {
  /// It takes `steps` steps on the `rows` x `cols` corner that starts at (first, first).
  int first, steps, rows, cols;
  Holder holder;
  int teams, blocks_in_team, threads;
  /// Block b of a team has the columns b, b + blocks_in_team and so on: at most `most_columns`.
  /// Its first `spilled_columns` stay in global memory, and the others lie `pitch` apart.
  int most_columns, spilled_columns, pitch;
  /// Offsets into a block's scratch, in elements, and its size.
  int x_at, p_at, q_at, partials_at, factors_at, debts_at, addresses_at, scratch;
  bool scratch_is_shared;
  size_t shared_bytes;

  LADNN_PORTABLE bool is_last() const { return steps == cols; }
};

/// The batch size that work is shared out for, which decides the order of the sums.
inline int64_t tuned_count(const Problem& problem, bool batch_invariant) {
  return batch_invariant ? crossovers::kBatchForInvariantReduction : problem.batch_size();
}

class Schedule {
 public:
  /// `count` is the number of matrices that the stages are tuned for.
  Schedule(const DeviceLimits& limits, Form form, int element_size, int rows, int cols,
           int64_t count)
      : limits_(limits),
        form_(form),
        element_size_(element_size),
        rows_(rows),
        cols_(cols),
        count_(count) {}

  /// The stage that starts after `first` steps.
  Stage stage_from(int first) const;
  /// Whether the last steps fit one block, as they must.
  bool is_possible() const;
  bool spills() const { return shape_at(0).holder == Holder::Device; }
  /// The elements of scratch that each multiprocessor needs in global memory, at any batch size.
  int64_t global_scratch() const;

 private:
  Stage lay_out(int first, Holder holder, int blocks, int threads) const;
  bool fits(const Stage& stage) const;
  Stage shape_at(int first) const;
  int blocks_per_multiprocessor(const Stage& stage) const;
  int64_t waves(const Stage& stage) const;

  DeviceLimits limits_;
  Form form_;
  int element_size_, rows_, cols_;
  int64_t count_;
};

}  // namespace ladnn::cuda::spectral
