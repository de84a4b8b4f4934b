// 16-bit operands on the CPU: vectorised conversions of some of a batch's matrices.
#pragma once

#include "common/half.h"

namespace ladnn::cpu {

/// As `Backend::widen`, for `count` matrices from `first` on. `dst` gets the first of them.
void widen_range(const Matrices<const uint16_t>& src, int64_t first, int64_t count, float* dst);

/// The same for `Backend::narrow`. `wide` and `info` start at the first of the matrices.
void narrow_range(Backend& backend, const float* const* wide, const HalfResults& results,
                  int64_t first, int64_t count, int32_t* info);

/// A Float32 twin of a few matrices of a 16-bit problem, small enough to stay in the cache.
class WidenedTile {
 public:
  /// Whether it can serve the problem. Larger factors would be made anew for each tile.
  static bool suits(const Problem& problem);

  /// It holds a multiple of `grain` matrices, or the whole batch.
  WidenedTile(const Problem& narrow, int64_t grain, WorkspaceBundle& bundle);

  /// Calls `run(problem, count)` for Float32 twins of the matrices from `first` up to `end`.
  template <class Run>
  void cover(int64_t first, int64_t end, Run run) {
    for (int64_t count = 0; first < end; first += count) {
      count = std::min(end - first, wide_.batch_size());
      load(first, count);
      run(wide_, count);
      store(first, count);
    }
  }

 private:
  void load(int64_t first, int64_t count);
  void store(int64_t first, int64_t count) const;

  const Problem& narrow_;
  Problem wide_;
  HalfResults results_;
};

}  // namespace ladnn::cpu
