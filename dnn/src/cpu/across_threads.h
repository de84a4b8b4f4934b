// The algorithms that run the reference's LAPACK code, with each thread on matrices of its own.
#pragma once

#include "common/algorithm.h"
#include "cpu/crossovers.h"
#include "cpu/kernel.h"

namespace ladnn::cpu {

class AcrossThreads {
 public:
  AcrossThreads(const Problem& problem, WorkspaceBundle& bundle, const Algorithm& reference,
                const crossovers::Profile& profile);
  void run() const;

 private:
  void run_range(const Problem& ordered, int worker, int64_t first, int64_t end) const;

  const Problem& problem_;
  const Algorithm::Functions& reference_;
  int workers_;
  size_t bytes_for_each_;
  char* scratch_;
};

/// OpenBLAS rounds differently on its own threads, so this is not `BATCH_INVARIANT`.
template <class Opr, Algorithms (*Reference)()>
Algorithm across_threads() {
  static const Algorithm reference = Reference().front();
  static constexpr const crossovers::Profile& kProfile = crossovers::kProfile<TaskOf<Opr, float>>;
  constexpr Algorithm::Functions kFunctions{
      [](const Problem& p) { return reference.of(p).decline(p); },
      [](const Problem& /*problem*/) { return kAlwaysPreferred; },
      [](const Problem& /*problem*/) { return false; },
      [](const Problem& p, WorkspaceBundle& bundle) {
        [[maybe_unused]] const AcrossThreads algorithm(p, bundle, reference, kProfile);
      },
      [](const Problem& p, WorkspaceBundle& bundle) {
        AcrossThreads(p, bundle, reference, kProfile).run();
      }};
  return {reference.name, Attribute::NONE, {kFunctions, kFunctions, kFunctions, kFunctions}};
}

}  // namespace ladnn::cpu
