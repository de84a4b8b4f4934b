// Determinants in a block: scale each row, eliminate, and multiply the pivots with their exponents
// kept apart. The factors go nowhere.
#include "cuda/blocked/common.h"
#include "cuda/blocked/elimination.cuh"
#include "cuda/determinant.cuh"
#include "cuda/launch.cuh"

namespace ladnn::cuda::blocked {
namespace {

template <class T, int Class>
__global__ void __launch_bounds__(BlockElimination<T, Class>::kMostThreads)
    determinant_in_block(const __grid_constant__ DetTask<T, Real<T>> task, int32_t* info) {
  using Product = lanes::WideProduct<T>;
  const int matrix = block_index();
  BlockElimination<T, Class> lu(whole(task.src, matrix));
  const bool bad_input = sync_block_any(lu.has_non_finite());
  Product det{lanes::constant<T>(1), 0};
  lu.for_each_row([&](int /*index*/, auto& row) {
    det.exponent -= lanes::scale_exponent(lanes::normalise(row.strip.a));
  });
  lu.template run<false>();

  lu.for_each_row([&](int k, auto& /*row*/) {
    det = det * Product::of(lu.memory.swaps[k] == k ? lu.memory.pivots[k] : -lu.memory.pivots[k]);
  });
  det = product_across<kWarpSize>(det);
  auto* of_warps = reinterpret_cast<Product*>(lu.rows.data);
  if (lane_index() == 0) of_warps[warp_index()] = det;
  sync_block();
  if (thread_index() > 0) return;
  for (int warp = 1; warp < warp_count(); ++warp) det = det * of_warps[warp];
  int32_t status = lanes::has_non_finite(det.mantissa) ? kInfoOverflow : kInfoSuccess;
  if (bad_input) status = kInfoNonFinite;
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
      with_strip_class<T, sizeof(T) == 16 ? 2 : 1>(n, [&](auto index) {
        constexpr int kClass = decltype(index)::value;
        launch(backend_of(problem), determinant_in_block<T, kClass>,
               BlockElimination<T, kClass>::grid(problem.batch_size(), n, n),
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
