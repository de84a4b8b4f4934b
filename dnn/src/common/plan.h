// Choosing an algorithm, and splitting the batch so that its workspace stays bounded.
#pragma once

#include "common/algorithm.h"

namespace ladnn {

/// An algorithm, and how many matrices it gets at a time.
struct Plan {
  const Algorithm* algorithm = nullptr;
  int64_t piece = 0;
  size_t workspace_in_bytes = 0;
  /// Why the plan cannot run, or null.
  const char* refusal = nullptr;

  void run(const Problem& problem, void* workspace) const;
};

Plan plan_with(const Algorithm& algorithm, const Problem& problem, Attribute required);

/// The plan for the `pinned` algorithm, or for the default one if that is empty. Its workspace also
/// serves every smaller batch, whichever algorithm that would get.
Plan choose_plan(const Problem& problem, std::string_view pinned, Attribute required);

/// Throws the error that gives each algorithm's reason for declining.
[[noreturn]] void fail_to_plan(const Problem& problem, std::string_view pinned, Attribute required,
                               const std::string& inputs);

/// A call of another operator inside an algorithm, with its workspace taken from that algorithm's.
template <class Opr>
class Nested {
 public:
  /// `operands` are the inputs, then contiguous row-major outputs, all of one batch shape.
  Nested(const Problem& parent, WorkspaceBundle& bundle, Attribute required,
         const Problem::Operands& operands, const typename Opr::Param& param = {},
         std::string_view pinned = {})
      : param_(param),
        problem_{parent.backend,
                 Opr::kName,
                 &param_,
                 parent.dtype,
                 parent.workspace_limit,
                 Opr::signature(param).inputs.size(),
                 operands} {
    problem_.collapse_batch();
    plan_ = choose_plan(problem_, pinned, required);
    if (plan_.refusal) bundle.refuse(plan_.refusal);
    workspace_ = bundle.take<char>(plan_.workspace_in_bytes);
  }
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;

  void run() const { plan_.run(problem_, workspace_); }

 private:
  typename Opr::Param param_;
  Problem problem_;
  Plan plan_;
  void* workspace_ = nullptr;
};

}  // namespace ladnn
