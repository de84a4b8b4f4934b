#pragma once

#include "common/algorithm.h"

namespace ladnn {

/// A 16-bit problem's Float32 twin in the workspace, for algorithms that do not convert as they
/// load and store.
class Widened {
 public:
  static bool is_needed(const Algorithm& algorithm, const Problem& problem) {
    return problem.storage != Storage::Native && !algorithm.of(problem).converts(problem);
  }

  Widened(const Problem& narrow, WorkspaceBundle& bundle);

  const Problem& problem() const { return wide_; }
  void load() const;
  void store() const;

 private:
  const Problem& narrow_;
  Problem wide_;
  int32_t* info_ = nullptr;
};

}  // namespace ladnn
