// MatrixInverse as Solve, with one identity as the right-hand side of the whole batch.
#include "cuda/composed/algorithms.h"
#include "cuda/composed/route.h"
#include "cuda/staging/copy.h"
#include "ladnn/oprs/solve.h"

namespace ladnn::cuda::composed {
namespace {

template <class T>
class SolveIdentity {
 public:
  SolveIdentity(const Problem& problem, WorkspaceBundle& bundle, const Route& route)
      : problem_(problem),
        identity_(staging::take_row_major<T>(bundle, problem.rows(), problem.rows(), {})),
        solve_(problem, bundle, route.attributes,
               {problem.operands[0], identity_.with_batch(problem.batch().packed(0)),
                problem.operands[1], problem.operands[2]},
               {}, route.first) {}

  void run() const {
    problem_.backend->fill(identity_.template as<void>(), problem_.dtype, true);
    solve_.run();
  }

 private:
  const Problem& problem_;
  Matrices<T> identity_;
  Nested<Solve> solve_;
};

constexpr Route kSolveIdentity = by_default("solve_identity");
constexpr Route kInvariant = invariant("solve_identity_invariant");
constexpr Route kGetrf{"getrf", "getrf"}, kGetrfBatched{"getrfBatched", "getrfBatched"};

}  // namespace

Algorithms matrix_inverse_algorithms() {
  return along<SolveIdentity, kSolveIdentity, kInvariant, kGetrf, kGetrfBatched>();
}

}  // namespace ladnn::cuda::composed
