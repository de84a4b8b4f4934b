// Polar factors, pseudo-inverses and least squares in a team: both factors of the SVD go to shared
// memory, and each thread takes a column of the result through them.
#include "cuda/determinant.cuh"
#include "cuda/small/algorithms.cuh"
#include "cuda/small/team_recombine.cuh"
#include "cuda/small/team_singular.cuh"

namespace ladnn::cuda {
namespace {

template <class T, int N>
struct TeamSingularFunction {
  using R = Real<T>;
  using Task = SingularFunctionTask<T, R>;
  /// The left factor takes the place of the reflectors.
  struct Shared : TeamSingular<T, N>::Shared {
    Tile<T, N> right;
  };

  static LADNN_DEVICE int32_t run(const Team<N>& team, Shared& shared, const Task& task) {
    const auto n = static_cast<int>(task.src.cols);
    const bool inverts = task.weights == Weights::Reciprocals,
               want_vectors = task.columns.out.cols > 0;
    TeamSingular<T, N> svd(team, shared, task.src, 0, want_vectors);
    int32_t status = svd.status;
    const R value = lanes::abs(svd.signed_value), sign = lanes::copysign(R(1), svd.signed_value);
    const R largest = team.from(0, value), unscale = lanes::inverse_scale(svd.scale);
    T weight(inverts ? lanes::cut_reciprocal(value, largest, task.rcond) : R(1));
    const int rank = __popc(team.votes(team.lane < n && !lanes::is_zero(weight)));

    if (want_vectors) {
      svd.take_vectors(team, shared, true, [&](int /*turn*/, bool right, T(&vector)[N]) {
        lanes::multiply(vector, right ? sign : R(1));
        (right ? shared.right : shared.tile)[team.lane].write(vector);
      });
      if (task.weights == Weights::Rotation)
        weight = weigh_for_rotation(team, shared, value, sign, n);
      shared.vector[team.lane] = weight;
      sync_warp();
      status = graver(status, transform(team, shared, task, inverts ? svd.scale : R(1)));
      if (task.hermitian.cols) {
        const T remaining = lanes::conj(weight) * value;
        store_hermitian(team, task.hermitian, task.hermitian_of_left ? shared.tile : shared.right,
                        n, lanes::real(remaining), team.from(0, lanes::imag(remaining)) + R(0),
                        unscale, status);
      }
      settle_columns(team, task.columns, status);
    }
    store_entry(team, task.values, status ? lanes::kNaN<R> : value * unscale, true);
    store_entry(team, task.rank, status ? -1 : rank);
    return status;
  }

  static LADNN_DEVICE int32_t transform(const Team<N>& team, const Shared& shared, const Task& task,
                                        R scale) {
    const Tile<T, N>& from = task.from_left ? shared.tile : shared.right;
    const Tile<T, N>& to = task.from_left ? shared.right : shared.tile;
    return transform_columns(team, task.columns, InOrder{}, InOrder{}, [&](T(&x)[N]) {
      const lanes::Rescale<R> rescale(scale, task.columns.identity ? R(1) : lanes::normalise(x));
      T result[N];
      combine_columns(to, static_cast<int>(task.src.cols), result, [&](int k) {
        return shared.vector[k] *
               (task.columns.identity ? lanes::conj(from[k][team.lane]) : dot(from[k], x, 0));
      });
      LADNN_UNROLL
      for (int i = 0; i < N; ++i) x[i] = rescale(result[i]);
    });
  }

  // The iteration's rotations have determinant 1, and its order is that of both factors. So only
  // the reflectors and the signs count.
  static LADNN_DEVICE T weigh_for_rotation(const Team<N>& team, const Shared& shared, R value,
                                           R sign, int n) {
    const auto product = [&](bool counts, lanes::Turn<T> own) {
      return turn_across<N>(counts ? own : lanes::Turn<T>{});
    };
    T det(sign);
    if (team.lane < n) det = det * reflector_determinant(shared.tau[0][team.lane]);
    if (team.lane + 1 < n) det = det * lanes::conj(reflector_determinant(shared.tau[1][team.lane]));
    const lanes::RotationWeights<T> rotation(
        product(team.lane < n, {det}).phase, team.from(n - 1, value),
        [&](auto turn) { return product(team.lane + 1 < n, turn(value)); },
        [](bool busy) { return ballot(busy) != 0; });
    return team.lane + 1 < n ? rotation.of_other(value) : rotation.of_least();
  }

  static LADNN_DEVICE T reflector_determinant(T tau) {
    return lanes::is_zero(tau) ? lanes::constant<T>(1)
                               : -lanes::Divisor<T>(lanes::conj(tau)).divide(tau);
  }
};

}  // namespace

template <>
Algorithms small_algorithms<Polar>() {
  return SmallAlgorithms<Polar, TeamSingularFunction>::list();
}

template <>
Algorithms small_algorithms<PseudoInverse>() {
  return SmallAlgorithms<PseudoInverse, TeamSingularFunction>::list();
}

template <>
Algorithms small_algorithms<LeastSquares>() {
  return SmallAlgorithms<LeastSquares, TeamSingularFunction>::list();
}

}  // namespace ladnn::cuda
