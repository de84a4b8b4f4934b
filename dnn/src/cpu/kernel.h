// What the backend, which runs on any processor, knows of the code in `simd/`.
#pragma once

#include <complex>

#include "common/tasks.h"

namespace ladnn::cpu {

template <class... Isas>
struct IsaList {};

// The best set comes first. `kIsTuned` says whether the set is worth the compile time of kernels
// for exact sizes and for lone matrices.
#ifdef __x86_64__
namespace avx512 {
struct Isa {
  static constexpr const char* kName = "lanes_avx512";
  static constexpr int kBytes = 64;
  static constexpr bool kIsTuned = true;
  static bool is_supported();
};
}  // namespace avx512
namespace avx2 {
struct Isa {
  static constexpr const char* kName = "lanes_avx2";
  static constexpr int kBytes = 32;
  static constexpr bool kIsTuned = true;
  static bool is_supported();
};
}  // namespace avx2
namespace sse2 {
struct Isa {
  static constexpr const char* kName = "lanes_sse2";
  static constexpr int kBytes = 16;
  static constexpr bool kIsTuned = false;
  static bool is_supported() { return true; }
};
}  // namespace sse2
using InstructionSets = IsaList<avx512::Isa, avx2::Isa, sse2::Isa>;
#else
/// xsimd's default for the processor.
namespace native {
struct Isa {
  static constexpr const char* kName = "lanes";
  static constexpr int kBytes = 16;
  static constexpr bool kIsTuned = true;
  static bool is_supported() { return true; }
};
}  // namespace native
using InstructionSets = IsaList<native::Isa>;
#endif

/// One thread's turn: the matrices from `first` up to `end`.
struct Job {
  int64_t first, end;
  /// Of the whole batch; may be null.
  int32_t* info;
  /// Where each matrix's `info` lies. Only a `LoneKernel` gets them out of order.
  const Batch& order;
  void* scratch;
};

template <class Opr, class T>
auto task_of(const Problem& problem) {
  return Tasks<T, decltype(std::real(T{}))>::of(problem, std::type_identity<Opr>{});
}
template <class Opr, class T>
using TaskOf = decltype(task_of<Opr, T>(std::declval<Problem>()));

template <class Task>
concept HasColumns = requires(Task task) {
  task.columns;
};

/// Gives each matrix a lane.
template <class Isa, class Task>
struct Kernel {
  static size_t scratch_in_bytes(const Task& task);
  static void run(const Task& task, const Job& job);
};

/// Takes matrices one by one, with their rows along the vectors. It gives `Kernel`'s bits.
template <class Isa, class Task>
struct LoneKernel {
  static size_t scratch_in_bytes(const Task& task);
  static void run(const Task& task, const Job& job);
};

template <class Isa>
struct Conversions {
  static void widen(Storage storage, const uint16_t* from, int64_t count, float* to);
  /// Says whether some result is infinite.
  static bool narrow(Storage storage, const float* from, int64_t count, uint16_t* to);
};

}  // namespace ladnn::cpu
