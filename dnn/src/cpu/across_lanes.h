// The algorithms that give each matrix a SIMD lane: one for each instruction set. A matrix
// that is large, or has too few others beside it, gets whole vectors instead, and the same bits.
#pragma once

#include "common/algorithm.h"
#include "cpu/crossovers.h"
#include "cpu/halves.h"
#include "cpu/kernel.h"

namespace ladnn::cpu {

/// What an operator's lane algorithm is made of for one type, with the task's type erased.
struct LaneKernels {
  struct Entry {
    size_t (*scratch_in_bytes)(const Problem&) = nullptr;
    void (*run)(const Problem&, const Job&) = nullptr;
  };

  int width;
  bool has_columns;
  /// Whether it is given its factors, which it need not copy.
  bool reads_factors;
  crossovers::Profile profile;
  /// The second may be missing.
  Entry together, one_by_one;
};

const char* lanes_decline(const Problem& problem, const LaneKernels& kernels);
BatchRange lanes_preferred(const Problem& problem, const LaneKernels& kernels);
void lanes_lay_out(const Problem& problem, WorkspaceBundle& bundle, const LaneKernels& kernels);
void lanes_run(const Problem& problem, WorkspaceBundle& bundle, const LaneKernels& kernels);

template <class Opr, class T, class K>
struct Erased {
  static size_t scratch_in_bytes(const Problem& p) {
    return K::scratch_in_bytes(task_of<Opr, T>(p));
  }
  static void run(const Problem& p, const Job& job) { K::run(task_of<Opr, T>(p), job); }
  static constexpr LaneKernels::Entry kEntry{scratch_in_bytes, run};
};

template <class Opr, class T, class Isa, class Task = TaskOf<Opr, T>>
constexpr LaneKernels kernels_of() {
  LaneKernels kernels{
      Isa::kBytes / sizeof(std::real(T{})),
      HasColumns<Task>,
      std::is_same_v<Task, SubstitutionTask<T>> || std::is_same_v<Task, ReflectTask<T>>,
      crossovers::kProfile<Task>,
      Erased<Opr, T, Kernel<Isa, Task>>::kEntry,
      {}};
  if constexpr (Isa::kIsTuned && crossovers::kProfile<Task>.largest_one_by_one > 0) {
    kernels.one_by_one = Erased<Opr, T, LoneKernel<Isa, Task>>::kEntry;
  }
  return kernels;
}

template <class Opr, class T, class Isa>
Algorithm::Functions lane_functions() {
  static constexpr LaneKernels kKernels = kernels_of<Opr, T, Isa>();
  return {[](const Problem& p) {
            return Isa::is_supported() ? lanes_decline(p, kKernels)
                                       : "this processor lacks its instructions";
          },
          [](const Problem& p) {
            return Isa::is_supported() ? lanes_preferred(p, kKernels) : kNeverPreferred;
          },
          WidenedTile::suits,
          [](const Problem& p, WorkspaceBundle& bundle) { lanes_lay_out(p, bundle, kKernels); },
          [](const Problem& p, WorkspaceBundle& bundle) { lanes_run(p, bundle, kKernels); }};
}

template <class Opr, class... Isas>
Algorithms across_lanes(IsaList<Isas...> /*sets*/) {
  return {Algorithm{Isas::kName,
                    Attribute::BATCH_INVARIANT,
                    {lane_functions<Opr, float, Isas>(), lane_functions<Opr, double, Isas>(),
                     lane_functions<Opr, std::complex<float>, Isas>(),
                     lane_functions<Opr, std::complex<double>, Isas>()}}...};
}

}  // namespace ladnn::cpu
