// Defines `LoneKernel` for this instruction set.
#include "cpu/simd/lone/cholesky.h"
#include "cpu/simd/lone/reflectors.h"
#include "cpu/simd/lone/solves.h"

namespace ladnn::cpu {

template <class Isa, class Task>
[[gnu::flatten]] size_t LoneKernel<Isa, Task>::scratch_in_bytes(const Task& task) {
  WorkspaceBundle bundle;
  [[maybe_unused]] const LADNN_ISA::Lone<Task> algorithm(task, bundle);
  return bundle.size_in_bytes();
}

template <class Isa, class Task>
[[gnu::flatten]] void LoneKernel<Isa, Task>::run(const Task& task, const Job& job) {
  WorkspaceBundle bundle(job.scratch);
  LADNN_ISA::Lone<Task> algorithm(task, bundle);
  for (int64_t index = job.first; index < job.end; ++index) {
    const int32_t info = algorithm.run(index);
    if (job.info) job.info[job.order.offset(index)] = info;
  }
}

#define LADNN_LONE_KERNELS(Opr)                                                 \
  template struct LoneKernel<LADNN_ISA::Isa, TaskOf<Opr, float>>;               \
  template struct LoneKernel<LADNN_ISA::Isa, TaskOf<Opr, double>>;              \
  template struct LoneKernel<LADNN_ISA::Isa, TaskOf<Opr, std::complex<float>>>; \
  template struct LoneKernel<LADNN_ISA::Isa, TaskOf<Opr, std::complex<double>>>

LADNN_LONE_KERNELS(Cholesky);
LADNN_LONE_KERNELS(LU);
LADNN_LONE_KERNELS(Det);
LADNN_LONE_KERNELS(Solve);
LADNN_LONE_KERNELS(TriangularSolve);
LADNN_LONE_KERNELS(QR);
LADNN_LONE_KERNELS(HouseholderApply);

}  // namespace ladnn::cpu
