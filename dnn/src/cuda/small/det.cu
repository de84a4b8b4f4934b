// Determinants in a team: scale each row, eliminate, and multiply the pivots with their exponents
// kept apart.
#include "cuda/small/algorithms.cuh"
#include "cuda/small/team_elimination.cuh"

namespace ladnn::cuda {
namespace {

// Lets the team's first thread store scalars as a lane does.
template <int N>
struct Leader {
  const Team<N>& team;

  template <class S>
  LADNN_DEVICE void store(const Matrices<S>& dst, S value) const {
    store_entry(team, dst, value);
  }
};

template <class T, int N>
struct TeamDet {
  using Shared = Tile<T, N>;
  using R = Real<T>;

  static LADNN_DEVICE int32_t run(const Team<N>& team, Shared& tile, const DetTask<T, R>& task) {
    const auto n = static_cast<int>(task.src.rows);
    T a[N];
    load_row(team, window(team, task.src), a, &tile);
    const int32_t status = team.screen(a, kInfoNonFinite);
    const R row_exponent = -lanes::scale_exponent(lanes::normalise(a));
    const Elimination<T, N> elimination(team, a, n);

    auto det = lanes::WideProduct<T>::of(
        elimination.swapped == team.lane ? elimination.pivot : -elimination.pivot,
        team.lane < n ? row_exponent : R(0));
    LADNN_UNROLL
    for (int bits = N / 2; bits > 0; bits /= 2) {
      det = det *
            lanes::WideProduct<T>{shuffle_xor(det.mantissa, bits), shuffle_xor(det.exponent, bits)};
    }
    Leader<N> leader{team};
    lanes::store_determinant(leader, task, det, {static_cast<R>(status)});
    return status;
  }
};

}  // namespace

template <>
Algorithms small_algorithms<Det>() {
  return SmallAlgorithms<Det, TeamDet>::list();
}

template <>
Algorithms small_algorithms<SlogDet>() {
  return SmallAlgorithms<SlogDet, TeamDet>::list();
}

}  // namespace ladnn::cuda
