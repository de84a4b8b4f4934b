#pragma once

#include <optional>

#include "common/problem.h"
#include "common/workspace_bundle.h"

namespace ladnn::cuda::spectral {

/// Steps that each end before the next begins can all start at one place in the workspace.
class Overlay {
 public:
  /// What `bundle` gives out from now on belongs to the first step.
  explicit Overlay(const WorkspaceBundle& bundle) : start_(bundle) {}

  /// Constructs another step, and lengthens `bundle` to hold it.
  template <class Step, class... Arguments>
  void add(std::optional<Step>& step, const Problem& problem, WorkspaceBundle& bundle,
           const Arguments&... arguments) const {
    if (bundle.refusal()) return;
    WorkspaceBundle own = start_;
    step.emplace(problem, own, arguments...);
    if (own.refusal() || own.size_in_bytes() > bundle.size_in_bytes()) bundle = own;
  }

 private:
  WorkspaceBundle start_;
};

}  // namespace ladnn::cuda::spectral
