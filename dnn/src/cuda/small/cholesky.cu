// Right-looking Cholesky in a team. Thread i holds row i; each step's column goes round through
// shared memory. What a thread holds beyond its diagonal is scratch that no one reads.
#include "cuda/small/algorithms.cuh"

namespace ladnn::cuda {
namespace {

template <class T, int N>
struct TeamCholesky {
  using Shared = Tile<T, N>;

  static LADNN_DEVICE int32_t run(const Team<N>& team, Shared& tile, const CholeskyTask<T>& task) {
    T a[N];
    load_row(team, window(team, task.src), a, &tile, Part::lower());
    team.drop_imaginary_diagonal(a);
    int32_t status = team.screen(a, kInfoNonFinite);
    status = graver(status, factor(team, tile, a, static_cast<int>(task.src.rows)));
    lanes::poison_if(status != 0, a);
    store_column(team, window(team, task.dst).transposed(), a, &tile);
    return status;
  }

  // Returns the first leading minor that is not positive; an overflow in a row shows there too.
  static LADNN_DEVICE int32_t factor(const Team<N>& team, Shared& tile, T (&a)[N], int n) {
    bool positive = true;
    LADNN_UNROLL
    for (int k = 0; k < N; ++k) {
      if (k >= n) break;
      const Real<T> minor = team.from(k, lanes::real(a[k]));
      const lanes::Root<Real<T>> root(minor);
      const T entry = a[k] * root.inverse;
      tile[k][team.lane] = entry;
      a[k] = team.lane > k ? entry : lanes::zero<T>();
      if (team.lane == k) {
        a[k] = T(root.value);
        positive = minor > 0;
      }
      sync_warp();
      tile[k].visit(k + 1, N, [&](int j, T other) {
        a[j] = lanes::mul_add(-entry, lanes::conj(other), a[j]);
      });
    }
    return team.first(!positive);
  }
};

}  // namespace

template <>
Algorithms small_algorithms<Cholesky>() {
  return SmallAlgorithms<Cholesky, TeamCholesky>::list();
}

}  // namespace ladnn::cuda
