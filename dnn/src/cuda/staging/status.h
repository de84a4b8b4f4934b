// What went wrong with each matrix, gathered on the device across the launches of one call.
#pragma once

#include "cuda/backend.h"

namespace ladnn::cuda::staging {

/// In rising precedence. `SingularLU` sets `info` but leaves the outputs as they are.
enum class Fault : uint32_t {
  None,
  SingularLU,
  Overflow,
  OutsideDomain,
  NoConvergence,
  BadDiagonal,
  BadPivot,
  NonFinite
};

/// Two words of workspace for each matrix of `batch`, in order.
struct Status {
  /// The worst fault so far; see `report`.
  uint32_t* ranks = nullptr;
  /// Room for the `info` of a vendor routine or of a nested operator.
  int32_t* reported = nullptr;
  Batch batch = {};

  /// None: the call's one kernel gives each matrix a block, which keeps a `BlockStatus`.
  Status() = default;
  Status(WorkspaceBundle& bundle, const Batch& batch);

  /// Comes before any other use.
  void clear(const CudaBackend& backend) const;
};

struct Verdict {
  /// What a positive value in `Status::reported` stands for. Negative ones are values of `info`.
  Fault positive_means = Fault::None;
  /// The status of an input that was staged once for all the matrices that share it.
  Status shared = {};
  /// The output that gets 1...k rather than NaN.
  const int32_t* pivots = nullptr;
  /// The output that gets -1.
  const int32_t* rank = nullptr;
};

/// Where the faults and the results of a call go, for a kernel.
struct Ending {
  struct Output {
    int32_t* words = nullptr;
    int64_t words_per_matrix = 0;
    bool holds_pivots = false;
    /// By default a NaN as a float, and twice over as a double.
    int32_t failed_word = 0x7FF80000;
  };

  uint32_t* ranks;
  int32_t* info;
  Output outputs[Signature::kMaxOutputs - 1] = {};

  Ending(const Problem& problem, const Status& status, const int32_t* pivots = nullptr);
};

/// Writes `info` and fills the outputs of each failed matrix with NaN.
void finish(const Problem& problem, const Status& status, const Verdict& verdict = {});

}  // namespace ladnn::cuda::staging
