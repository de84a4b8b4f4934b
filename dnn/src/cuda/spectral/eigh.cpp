// Eigh above 32 x 32: tridiagonalisation, divide and conquer, and the reflectors on the vectors.
#include "cuda/spectral/algorithms.h"
#include "cuda/spectral/back_transform.h"
#include "cuda/spectral/divide.h"
#include "cuda/spectral/overlay.h"
#include "cuda/spectral/scaled.h"
#include "cuda/staging/signs.h"

namespace ladnn::cuda::spectral {
namespace {

template <class T>
class ThroughTridiagonal : Scaled<T> {
  using R = lanes::Real<T>;

 public:
  static const char* decline(const Problem& problem) {
    return problem.rows() > crossovers::kLargestSmallSide ? nullptr : "it takes sides over 32";
  }

  ThroughTridiagonal(const Problem& problem, WorkspaceBundle& bundle, const composed::Route& route)
      : Scaled<T>(problem, bundle, route),
        task_(task_of<Eigh, T>(problem)),
        reduction_(problem, bundle, Form::Tridiagonal, this->invariant_),
        room_(BackTransform<T>::take_room(problem, bundle, task_.vectors)),
        overlay_(bundle),
        solver_(problem, bundle, Form::Tridiagonal,
                {task_.first, static_cast<int>(task_.values.cols), task_.vectors.cols > 0},
                this->invariant_) {
    if (task_.vectors.cols == 0) return;
    overlay_.add(vectors_, problem, bundle, route.attributes, reduction_.left(), room_,
                 task_.vectors);
  }

  void run() const {
    this->load(task_.src, reduction_.padded(), true);
    reduction_.tridiagonalise();
    solver_.run(reduction_.band(), task_.values.data,
                vectors_ ? real_parts(vectors_->prepare(true)) : Matrices<R>{}, {}, this->status_);
    if (vectors_) {
      vectors_->run();
      staging::fix_signs(this->problem_, task_.vectors);
    }
    this->finish(task_.values);
  }

 private:
  EighTask<T, R> task_;
  Reduction<T> reduction_;
  Matrices<T> room_;
  Overlay overlay_;
  DivideAndConquer<R> solver_;
  std::optional<BackTransform<T>> vectors_;
};

constexpr composed::Route kTridiagonal = composed::by_default("tridiagonal");
constexpr composed::Route kInvariant = composed::invariant("tridiagonal_invariant");

}  // namespace

Algorithms eigh_algorithms() {
  return composed::along<ThroughTridiagonal, kTridiagonal, kInvariant>();
}

}  // namespace ladnn::cuda::spectral
