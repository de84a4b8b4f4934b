#include "cuda/small/algorithms.cuh"
#include "cuda/small/team_singular.cuh"

namespace ladnn::cuda {
namespace {

template <class T, int N>
struct TeamSVD {
  using R = Real<T>;
  using Shared = typename TeamSingular<T, N>::Shared;

  static LADNN_DEVICE int32_t run(const Team<N>& team, Shared& shared, const SVDTask<T, R>& task) {
    const bool want_vectors = task.right.cols > 0;
    TeamSingular<T, N> svd(team, shared, task.src, task.first, want_vectors);
    int32_t status = svd.status;
    store_value(team, task.values, lanes::abs(svd.signed_value) * lanes::inverse_scale(svd.scale),
                status);
    if (!want_vectors) return status;

    // The factor that the sign rule governs goes first, and hands its phase to the other.
    T phase = T(lanes::copysign(R(1), svd.signed_value));
    svd.take_vectors(team, shared, task.signs_from_right, [&](int turn, bool right, T(&vector)[N]) {
      if (turn == 0) {
        phase = phase * lanes::fix_phase(vector);
      } else {
        lanes::multiply(vector, phase);
      }
      lanes::poison_if(status != 0, vector);
      store_column(team, window(team, right ? task.right : task.left), vector, nullptr);
    });
    return status;
  }
};

}  // namespace

template <>
Algorithms small_algorithms<SVD>() {
  return SmallAlgorithms<SVD, TeamSVD>::list();
}

}  // namespace ladnn::cuda
