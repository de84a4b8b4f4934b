// Exact scaling by powers of two, chosen from each matrix's or each column's largest entry.
#pragma once

#include "common/tasks.h"
#include "cuda/backend.h"

namespace ladnn::cuda::staging {

struct Scaling {
  enum class Target {
    /// The largest entry comes to about 1, so that squares stay in range.
    Unit,
    /// Only extremes move, and as little as gives elimination room. Small entries are not flushed.
    Safe,
    /// The same, with room for squares.
    Squarable
  };

  /// The high word of the largest entry of each group, broadcast over the group by zero strides.
  /// `measure` fills it in. Null means no scaling.
  Matrices<int32_t> magnitudes = {};
  Target target = Target::Unit;
  /// Entries outside it are left as they are.
  Part part = {};
  bool undo = false;

  static Scaling per_matrix(WorkspaceBundle& bundle, const Batch& batch, Target target) {
    return {
        {bundle.take<int32_t>(batch.size()), 1, 1, 0, 0, false, Storage::Native, batch.packed(1)},
        target};
  }
  static Scaling per_column(WorkspaceBundle& bundle, int64_t cols, const Batch& batch,
                            Target target) {
    return {{bundle.take<int32_t>(batch.size(), cols), 1, cols, 0, 1, false, Storage::Native,
             batch.packed(cols)},
            target};
  }

  Scaling inverse() const { return {magnitudes, target, part, !undo}; }
  Scaling within(Part only) const { return {magnitudes, target, only, undo}; }
  /// Column j's factor applies to row j of each matrix of `batch`.
  Scaling on_rows(const Batch& batch) const {
    return {magnitudes.transposed().with_batch(magnitudes.batch.broadcast_to(batch)), target,
            Part{}, undo};
  }
};

/// The factor for a group whose entry in `Scaling::magnitudes` is `magnitude`.
template <class R>
LADNN_PORTABLE R scale_for(int32_t magnitude, Scaling::Target target) {
  using P = lanes::PowerOfTwo<R>;
  constexpr int kLowest = -P::kBias / 4;
  const int highest = (target == Scaling::Target::Safe ? P::kBias : P::kBias / 2) - 12;
  if (target == Scaling::Target::Unit) return lanes::unit_scale(P::from_high_word(magnitude));
  const int exponent = (magnitude >> P::kShift) - P::kBias;
  const int wanted = exponent < kLowest ? kLowest : exponent > highest ? highest : exponent;
  return P::from_high_word((wanted - exponent + P::kBias) << P::kShift);
}

}  // namespace ladnn::cuda::staging
