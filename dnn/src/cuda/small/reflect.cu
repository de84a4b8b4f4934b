// Products with given reflectors, in a team: each thread takes a column through all of them.
#include "cuda/small/algorithms.cuh"
#include "cuda/small/team_reflectors.cuh"

namespace ladnn::cuda {
namespace {

template <class T, int N>
struct TeamReflect {
  using Shared = Reflectors<T, N>;

  static LADNN_DEVICE int32_t run(const Team<N>& team, Shared& q, const ReflectTask<T>& task) {
    const auto count = static_cast<int>(task.tau.cols);
    const int32_t given = load_reflectors(team, q, task);
    const int32_t result =
        transform_columns(team, task.columns, InOrder{}, InOrder{}, [&](T(&x)[N]) {
          const Real<T> scale = lanes::overflow_guard(x);
          lanes::multiply(x, scale);
          if (task.adjoint) {
            q.apply_adjoint(count, x);
          } else {
            q.apply(count, x);
          }
          lanes::multiply(x, lanes::inverse_scale(scale));
        });
    return settle_columns(team, task.columns, graver(given, result));
  }

  static LADNN_DEVICE int32_t load_reflectors(const Team<N>& team, Shared& q,
                                              const ReflectTask<T>& task) {
    T v[N];
    load_column(team, window(team, task.src), v, &q.tile, Part::strictly_lower());
    const T tau = load_entry(team, task.tau);
    q.tile[team.lane].write(v);
    q.tile[team.lane][team.lane] = lanes::constant<T>(1);
    q.tau[team.lane] = tau;
    sync_warp();
    return graver(team.screen(v, kInfoNonFinite), team.screen(tau, kInfoNonFinite));
  }
};

}  // namespace

template <>
Algorithms small_algorithms<HouseholderProduct>() {
  return SmallAlgorithms<HouseholderProduct, TeamReflect>::list();
}

template <>
Algorithms small_algorithms<HouseholderApply>() {
  return SmallAlgorithms<HouseholderApply, TeamReflect>::list();
}

}  // namespace ladnn::cuda
