#pragma once

#include "common/backend.h"
#include "cpu/threads.h"

namespace ladnn::cpu {

/// SIMD lanes across a batch of small matrices, and threads across the rest.
class CpuBackend : public Backend {
 public:
  CpuBackend();

  HandleType type() const final { return HandleType::CPU; }
  void set_parallel_for(int threads, ParallelFor parallel_for) final;
  void prepare() final { threads_.start(); }
  void widen(const Matrices<const uint16_t>& src, float* dst) final;
  void narrow(const float* const* wide, const HalfResults& results, int64_t batch,
              int32_t* info) final;

  const Threads& threads() const { return threads_; }

 private:
  template <class Opr, Algorithms (*Reference)()>
  void add_lanes_and_lapack();

  Threads threads_;
};

inline const Threads& threads_of(const Problem& problem) {
  return static_cast<const CpuBackend*>(problem.backend)->threads();
}

}  // namespace ladnn::cpu
