#include "cuda/small/algorithms.cuh"
#include "cuda/small/team_eigenpairs.cuh"

namespace ladnn::cuda {
namespace {

template <class T, int N>
struct TeamEigh {
  using Shared = typename TeamEigenpairs<T, N>::Shared;

  static LADNN_DEVICE int32_t run(const Team<N>& team, Shared& shared,
                                  const EighTask<T, Real<T>>& task) {
    const bool want_vectors = task.vectors.cols > 0;
    T a[N];
    int32_t status = load_hermitian(team, task.src, a, shared.q.tile);
    TeamEigenpairs<T, N> pairs(team, shared, a, static_cast<int>(task.src.rows), task.first,
                               want_vectors, status);
    store_value(team, task.values, pairs.value * lanes::inverse_scale(pairs.scale), status);
    if (!want_vectors) return status;

    pairs.take_vector(team, shared, a);
    lanes::fix_phase(a);
    lanes::poison_if(status != 0, a);
    store_column_directly(team, window(team, task.vectors), a);
    return status;
  }
};

}  // namespace

template <>
Algorithms small_algorithms<Eigh>() {
  return SmallAlgorithms<Eigh, TeamEigh>::list();
}

}  // namespace ladnn::cuda
