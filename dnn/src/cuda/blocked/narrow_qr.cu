// Householder QR of a few short columns, such as a point cloud's, with a warp for each matrix. A
// lane holds whole rows, so nothing passes through shared memory, and a reflector costs one round
// of sums across the warp.
#include "cuda/blocked/narrow_qr.h"

#include "cuda/blocked/common.h"
#include "cuda/staging/scaling.h"
#include "cuda/staging/status.cuh"
#include "cuda/staging/warps.cuh"
#include "cuda/window.cuh"
#include "lanes/arrays.h"
#include "lanes/reflector.h"

namespace ladnn::cuda::blocked {
namespace {

constexpr int kCols = 4, kRowsOfLane = 4;

template <class T>
class NarrowMatrix {
  using R = lanes::Real<T>;

 public:
  /// Returns whether the matrix holds NaN or Inf.
  LADNN_DEVICE bool load(Window<const T> src) {
    for_each([&](int i, int j, T& entry) {
      entry = i < src.rows && j < src.cols ? lanes::conj_if(src.conjugate, src(i, j))
                                           : lanes::zero<T>();
    });
    const bool non_finite = ballot(lanes::has_non_finite(a_)) != 0;
    LADNN_UNROLL
    for (int j = 0; j < kCols; ++j) {
      const R scale = staging::scale_for<R>(warp_max(lanes::high_word(lanes::largest_part(a_[j]))),
                                            staging::Scaling::Target::Unit);
      lanes::multiply(a_[j], scale);
      unscale_[j] = lanes::inverse_scale(scale);
    }
    return non_finite;
  }

  LADNN_DEVICE void factor(int cols) {
    LADNN_UNROLL
    for (int k = 0; k < kCols; ++k) {
      if (k >= cols) break;
      T dots[kCols];
      dot_tails(k, k, dots);
      const lanes::Reflector<T> h(shuffle(a_[k][0], k), lanes::real(dots[k]));
      tau_[k] = h.tau;
      for_each_below(k, [&](int r) { a_[k][r] = a_[k][r] * h.scale; });
      if (lane_index() == k) a_[k][0] = T(h.beta);
      LADNN_UNROLL
      for (int j = k + 1; j < kCols; ++j) {
        const T dot = lanes::mul_add(lanes::conj(h.scale), dots[j], shuffle(a_[j][0], k));
        add_reflector(k, -lanes::conj(h.tau) * dot, j);
      }
    }
  }

  /// With a `tau`, the reflectors go below the diagonal. Returns whether R overflows.
  LADNN_DEVICE bool store_r(Window<T> r, Window<T> tau) {
    lanes::Screen<R> screen;
    for_each([&](int i, int j, const T& entry) {
      if (i >= r.rows || j >= r.cols) return;
      const T value = i <= j ? entry * unscale_[j] : (tau.cols > 0 ? entry : lanes::zero<T>());
      screen.add(value);
      r(i, j) = lanes::conj_if(r.conjugate, value);
      if (i == j && tau.cols > 0) tau(0, j) = tau_[j];
    });
    return ballot(screen.caught()) != 0;
  }

  /// Q takes the place of the reflectors, from the last to the first.
  LADNN_DEVICE void store_q(Window<T> q) {
    LADNN_UNROLL
    for (int k = kCols - 1; k >= 0; --k) {
      if (k >= q.cols) continue;
      T dots[kCols];
      dot_tails(k, k + 1, dots);
      LADNN_UNROLL
      for (int j = k + 1; j < kCols; ++j) add_reflector(k, -tau_[k] * dots[j], j);
      for_each_below(k, [&](int r) { a_[k][r] = -tau_[k] * a_[k][r]; });
      if (lane_index() < k) a_[k][0] = lanes::zero<T>();
      if (lane_index() == k) a_[k][0] = lanes::constant<T>(1) - tau_[k];
    }
    for_each([&](int i, int j, const T& entry) {
      if (i < q.rows && j < q.cols) q(i, j) = lanes::conj_if(q.conjugate, entry);
    });
  }

 private:
  template <class F>
  LADNN_DEVICE void for_each(F f) {
    LADNN_UNROLL
    for (int e = 0; e < kRowsOfLane * kCols; ++e) {
      f(e / kCols * kWarpSize + lane_index(), e % kCols, a_[e % kCols][e / kCols]);
    }
  }
  template <class F>
  static LADNN_DEVICE void for_each_below(int k, F f) {
    LADNN_UNROLL
    for (int r = 0; r < kRowsOfLane; ++r) {
      if (r > 0 || lane_index() > k) f(r);
    }
  }

  /// The products of column k with the columns from `first`, below row k.
  LADNN_DEVICE void dot_tails(int k, int first, T (&dots)[kCols]) const {
    LADNN_UNROLL
    for (int j = first; j < kCols; ++j) {
      T dot = lanes::zero<T>();
      for_each_below(k, [&](int r) { dot = lanes::mul_add(lanes::conj(a_[k][r]), a_[j][r], dot); });
      dots[j] = reduce(dot, [](T x, T y) { return x + y; });
    }
  }
  LADNN_DEVICE void add_reflector(int k, T multiple, int j) {
    for_each_below(k, [&](int r) { a_[j][r] = lanes::mul_add(a_[k][r], multiple, a_[j][r]); });
    if (lane_index() == k) a_[j][0] = a_[j][0] + multiple;
  }

  T a_[kCols][kRowsOfLane], tau_[kCols] = {};
  R unscale_[kCols];
};

template <class T>
__global__ void __launch_bounds__(staging::kWarpsPerBlock* kWarpSize)
    factor_narrow(const __grid_constant__ QRTask<T> task, int count,
                  const __grid_constant__ staging::Ending ending) {
  if (staging::warp_in_grid() >= count) return;
  const auto matrix = static_cast<int>(staging::warp_in_grid());
  NarrowMatrix<T> a;
  const bool non_finite = a.load(whole(task.src, matrix));
  a.factor(static_cast<int>(task.src.cols));
  const bool overflow = a.store_r(whole(task.r, matrix), whole(task.tau, matrix));
  if (task.q.cols > 0) a.store_q(whole(task.q, matrix));
  sync_warp();
  const Fault fault = non_finite ? Fault::NonFinite : (overflow ? Fault::Overflow : Fault::None);
  staging::conclude(ending, matrix, staging::rank_of(fault), lane_index(), kWarpSize);
}

template <class Opr>
struct Narrow {
  template <class T>
  struct Impl {
    static const char* decline(const Problem& problem) {
      if (std::max(problem.cols(), task_of<Opr, T>(problem).q.cols) > kCols) {
        return "it takes up to 4 columns, of the input and of q";
      }
      return decline_outside(problem, int64_t{kRowsOfLane} * kWarpSize, "it takes up to 128 rows");
    }

    static void run(const Problem& problem) {
      launch(backend_of(problem), factor_narrow<T>, staging::warp_grid(problem.batch_size()),
             task_of<Opr, T>(problem), static_cast<int>(problem.batch_size()),
             staging::Ending(problem, {}));
    }
  };
};

}  // namespace

template <class Opr>
Algorithm narrow_qr() {
  return algorithm<Narrow<Opr>::template Impl>("warp", kAttributes);
}
template Algorithm narrow_qr<QR>();
template Algorithm narrow_qr<Householder>();

}  // namespace ladnn::cuda::blocked
