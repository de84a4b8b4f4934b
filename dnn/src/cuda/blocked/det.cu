// Determinants in a block: scale each row, eliminate, and multiply the pivots with their exponents
// kept apart. The factors go nowhere.
#include "cuda/blocked/common.h"
#include "cuda/blocked/elimination.cuh"
#include "cuda/determinant.cuh"
#include "cuda/launch.cuh"

namespace ladnn::cuda::blocked {
namespace {

template <class T, int N>
__global__ void __launch_bounds__(round_up(N, kWarpSize))
    determinant_in_block(const __grid_constant__ DetTask<T, Real<T>> task, int32_t* info) {
  using R = Real<T>;
  const int matrix = block_index();
  BlockElimination<T, N> lu(whole(task.src, matrix));
  const bool bad_input = sync_block_any(lanes::has_non_finite(lu.strip.a));
  const R exponent = -lanes::scale_exponent(lanes::normalise(lu.strip.a));
  lu.template run<false>();

  auto det = product_across<kWarpSize>(lanes::WideProduct<T>::of(
      lu.vacated == lu.position ? lu.pivot : -lu.pivot, lu.has_row() ? exponent : R(0)));
  auto* of_warps = reinterpret_cast<lanes::WideProduct<T>*>(lu.rows.data);
  if (lane_index() == 0) of_warps[warp_index()] = det;
  sync_block();
  if (thread_index() > 0) return;
  for (int warp = 1; warp < warp_count(); ++warp) det = det * of_warps[warp];
  const int32_t status = bad_input ? kInfoNonFinite : kInfoSuccess;
  write_determinant(task, matrix, det, status);
  if (info) info[matrix] = status;
}

template <class Opr>
struct InBlock {
  template <class T>
  struct Impl {
    static const char* decline(const Problem& problem) {
      return decline_outside(problem, kLongestStrip<T>, "a row must fit a thread's registers");
    }

    static void run(const Problem& problem) {
      const auto n = static_cast<int>(problem.rows());
      with_strip_class<T, sizeof(T) == 4 ? 1 : 2>(n, [&](auto strip_class) {
        constexpr int kLength = length_in_class<T>(strip_class);
        launch(backend_of(problem), determinant_in_block<T, kLength>,
               {problem.batch_size(), round_up(n, kWarpSize),
                BlockElimination<T, kLength>::shared_bytes(n, n)},
               task_of<Opr, T>(problem), problem.info());
      });
    }
  };
};

}  // namespace

template <>
Algorithms algorithms<Det>() {
  return {algorithm<InBlock<Det>::Impl>("block", kAttributes)};
}

template <>
Algorithms algorithms<SlogDet>() {
  return {algorithm<InBlock<SlogDet>::Impl>("block", kAttributes)};
}

}  // namespace ladnn::cuda::blocked
