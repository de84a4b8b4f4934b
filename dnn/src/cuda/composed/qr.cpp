// QR as Householder and HouseholderProduct.
#include "cuda/composed/algorithms.h"
#include "cuda/composed/route.h"
#include "cuda/staging/copy.h"
#include "ladnn/oprs/householder.h"
#include "ladnn/oprs/householder_product.h"

namespace ladnn::cuda::composed {
namespace {

template <class T>
class ReflectAndMultiply {
 public:
  ReflectAndMultiply(const Problem& problem, WorkspaceBundle& bundle, const Route& route)
      : problem_(problem),
        status_(bundle, problem.batch()),
        reflectors_(
            staging::take_row_major<T>(bundle, problem.rows(), problem.cols(), problem.batch())),
        tau_(staging::take_row_major<T>(bundle, 1, problem.min_side(), problem.batch())),
        reflect_(problem, bundle, route.attributes,
                 {problem.operands[0], reflectors_, tau_,
                  info_operand(status_.reported, problem.batch())},
                 {}, route.first) {
    const Matrices<T> q = problem.output<T>(0);
    if (q.cols == 0) return;
    // A complete q may be wider than the reflectors: columns past tau's length are not read.
    multiply_.emplace(problem, bundle, route.attributes,
                      Problem::Operands{staging::first_columns(reflectors_, q.cols), tau_, q,
                                        info_operand(nullptr, problem.batch())},
                      NoParam{}, route.second);
  }

  void run() const {
    const CudaBackend& backend = backend_of(problem_);
    status_.clear(backend);
    reflect_.run();
    staging::store(backend, reflectors_, problem_.output<T>(1), {.part = Part::upper()});
    if (multiply_) multiply_->run();
    staging::finish(problem_, status_);
  }

 private:
  const Problem& problem_;
  staging::Status status_;
  Matrices<T> reflectors_, tau_;
  Nested<Householder> reflect_;
  std::optional<Nested<HouseholderProduct>> multiply_;
};

constexpr Route kHouseholder = by_default("householder");
constexpr Route kInvariant = invariant("householder_invariant");
constexpr Route kGeqrf{"geqrf", "geqrf", "orgqr"};

}  // namespace

Algorithms qr_algorithms() { return along<ReflectAndMultiply, kHouseholder, kInvariant, kGeqrf>(); }

}  // namespace ladnn::cuda::composed
