// The algorithms that give each matrix a SIMD lane: one for each instruction set.
#pragma once

#include "common/algorithm.h"
#include "cpu/crossovers.h"
#include "cpu/kernel.h"

namespace ladnn::cpu {

/// What an operator's lane algorithm is made of, with its types erased.
struct LaneKernel {
  int vector_bytes;
  crossovers::Profile profile;
  size_t (*scratch_in_bytes)(const Problem&);
  void (*run)(const Problem&, const Job&);
};

const char* lanes_decline(const Problem& problem, bool has_columns);
BatchRange lanes_preferred(const Problem& problem, const LaneKernel& kernel);
void lanes_lay_out(const Problem& problem, WorkspaceBundle& bundle, const LaneKernel& kernel);
void lanes_run(const Problem& problem, WorkspaceBundle& bundle, const LaneKernel& kernel);

template <class Opr, class Isa>
Algorithm lane_algorithm() {
  static constexpr auto kWithTask = [](const Problem& problem, auto use) {
    return dispatch_dtype<std::complex>(problem.dtype, [&]<class T>(T) {
      return use(Kernel<Isa, TaskOf<Opr, T>>{}, task_of<Opr, T>(problem));
    });
  };
  static constexpr LaneKernel kKernel{
      Isa::kBytes, crossovers::kProfile<TaskOf<Opr, float>>,
      [](const Problem& p) {
        return kWithTask(
            p, [](auto kernel, const auto& task) { return kernel.scratch_in_bytes(task); });
      },
      [](const Problem& p, const Job& job) {
        kWithTask(p, [&](auto kernel, const auto& task) { kernel.run(task, job); });
      }};
  constexpr Algorithm::Functions kFunctions{
      [](const Problem& p) {
        return Isa::is_supported() ? lanes_decline(p, HasColumns<TaskOf<Opr, float>>)
                                   : "this processor lacks its instructions";
      },
      [](const Problem& p) { return lanes_preferred(p, kKernel); },
      [](const Problem& /*problem*/) { return false; },
      [](const Problem& p, WorkspaceBundle& bundle) { lanes_lay_out(p, bundle, kKernel); },
      [](const Problem& p, WorkspaceBundle& bundle) { lanes_run(p, bundle, kKernel); }};
  return {Isa::kName, Attribute::BATCH_INVARIANT, {kFunctions, kFunctions, kFunctions, kFunctions}};
}

template <class Opr, class... Isas>
Algorithms across_lanes(IsaList<Isas...> /*sets*/) {
  return {lane_algorithm<Opr, Isas>()...};
}

}  // namespace ladnn::cpu
