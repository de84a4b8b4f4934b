#include "cpu/backend.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "common/check.h"
#include "cpu/across_lanes.h"
#include "cpu/across_threads.h"
#include "cpu/cholesky_in_output.h"
#include "cpu/matrix_add.h"
#include "naive/algorithms.h"

namespace ladnn::cpu {

// Unlike xsimd 8's test, the compiler's also asks whether the system saves the registers.
#ifdef __x86_64__
bool avx2::Isa::is_supported() {
  static const bool has_f16c = [] {  // which clang's test cannot name
    unsigned a = 0, b = 0, c = 0, d = 0;
    return __get_cpuid(1, &a, &b, &c, &d) && (c & bit_F16C);
  }();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c;
}
bool avx512::Isa::is_supported() {
  return avx2::Isa::is_supported() && __builtin_cpu_supports("avx512f") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512vl");
}
#endif

template <class Opr, Algorithms (*Reference)()>
void CpuBackend::add_lanes_and_lapack() {
  add<Opr>(across_lanes<Opr>(InstructionSets{}));
  add<Opr>({across_threads<Opr, Reference>()});
}

CpuBackend::CpuBackend() {
  add_lanes_and_lapack<SVD, naive::svd_algorithms>();
  add_lanes_and_lapack<Eigh, naive::eigh_algorithms>();
  add_lanes_and_lapack<Det, naive::det_algorithms>();
  add_lanes_and_lapack<SlogDet, naive::slogdet_algorithms>();
  add_lanes_and_lapack<Cholesky, cholesky_in_output>();
  add_lanes_and_lapack<LU, naive::lu_algorithms>();
  add_lanes_and_lapack<LUSolve, naive::lu_solve_algorithms>();
  add_lanes_and_lapack<Solve, naive::solve_algorithms>();
  add_lanes_and_lapack<MatrixInverse, naive::matrix_inverse_algorithms>();
  add_lanes_and_lapack<TriangularSolve, naive::triangular_solve_algorithms>();
  add_lanes_and_lapack<CholeskySolve, naive::cholesky_solve_algorithms>();
  add_lanes_and_lapack<QR, naive::qr_algorithms>();
  add_lanes_and_lapack<Householder, naive::householder_algorithms>();
  add_lanes_and_lapack<HouseholderProduct, naive::householder_product_algorithms>();
  add_lanes_and_lapack<HouseholderApply, naive::householder_apply_algorithms>();
  add_lanes_and_lapack<HermitianFunction, naive::hermitian_function_algorithms>();
  add_lanes_and_lapack<GeneralizedEigh, naive::generalized_eigh_algorithms>();
  add_lanes_and_lapack<Polar, naive::polar_algorithms>();
  add_lanes_and_lapack<LeastSquares, naive::least_squares_algorithms>();
  add_lanes_and_lapack<PseudoInverse, naive::pseudo_inverse_algorithms>();
  add<MatrixAdd>(matrix_add_algorithms());
}

void CpuBackend::set_parallel_for(int threads, ParallelFor parallel_for) {
  if (threads < 1) fail("set_parallel_for: threads must be at least 1, got ", threads);
  threads_ = Threads(threads, std::move(parallel_for));
}

void CpuBackend::widen(const Matrices<const uint16_t>& src, float* dst) {
  const int64_t count = src.batch.size(), size = src.rows * src.cols;
  threads_.share(threads_.workers_for(count, crossovers::kNanosecondsToConvert * size), count, 1,
                 [&](int /*worker*/, int64_t first, int64_t end) {
                   widen_range(src, first, end - first, dst + first * size);
                 });
}

void CpuBackend::narrow(const float* const* wide, const HalfResults& results, int64_t batch,
                        int32_t* info) {
  int64_t size = 0;
  for (const HalfResults::Output& output : results.outputs) size += output.size;
  threads_.share(threads_.workers_for(batch, crossovers::kNanosecondsToConvert * size), batch, 1,
                 [&](int /*worker*/, int64_t first, int64_t end) {
                   const float* own[HalfResults::kCount] = {};
                   for (int i = 0; i < HalfResults::kCount; ++i) {
                     if (wide[i]) own[i] = wide[i] + first * results.outputs[i].size;
                   }
                   narrow_range(*this, own, results, first, end - first,
                                info ? info + first : nullptr);
                 });
}

}  // namespace ladnn::cpu
