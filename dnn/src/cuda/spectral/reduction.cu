#include "cuda/spectral/reduction.h"

#include "cuda/launch.cuh"
#include "cuda/staging/copy.h"

namespace ladnn::cuda::spectral {
namespace {

// Keeps every offset within a block's columns, and within a team's mail, in 32 bits.
constexpr int64_t kLargestSide = int64_t{1} << 17;

int checked_side(WorkspaceBundle& bundle, int64_t side) {
  if (side > kLargestSide) bundle.refuse("it takes sides up to 131072");
  return static_cast<int>(std::min(side, kLargestSide));
}

}  // namespace

template <class T>
Reduction<T>::Reduction(const Problem& problem, WorkspaceBundle& bundle, Form form,
                        bool batch_invariant)
    : backend_(backend_of(problem)),
      form_(form),
      schedule_(backend_.limits(), form, sizeof(T), checked_side(bundle, problem.max_side()),
                checked_side(bundle, problem.min_side()), tuned_count(problem, batch_invariant)) {
  if (!schedule_.is_possible()) bundle.refuse("its sides differ too much");
  constexpr int64_t kPack = 16 / sizeof(T);
  const int64_t m = problem.max_side(), n = problem.min_side(), count = problem.batch_size();
  const Batch& batch = problem.batch();
  padded_ = staging::take_column_major<T>(bundle, ceil_div(m, kPack) * kPack, n, batch);
  left_ = {padded_, staging::take_row_major<T>(bundle, 1, n, batch)};
  left_.reflectors.rows = m;
  right_ = left_;
  if (form == Form::Bidiagonal) {
    right_ = {staging::take_column_major<T>(bundle, n, n, batch),
              staging::take_row_major<T>(bundle, 1, n, batch)};
  }
  band_ = {bundle.take<lanes::Real<T>>(count, n), bundle.take<lanes::Real<T>>(count, n)};
  // Teams of two need the most mail.
  const int processors = backend_.limits().multiprocessors;
  mail_ = bundle.take<uint64_t>(
      mail_words(ceil_div(processors, 2), 2, std::min(m, kLargestSide) + processors));
  scratch_ = bundle.take<T>(processors, schedule_.global_scratch());
  if (!bundle.refusal() && schedule_.spills()) {
    panels_ = staging::take_column_major<T>(bundle, padded_.rows,
                                            int64_t{4} * panel_steps(sizeof(T)), batch);
    multiply_.emplace(problem, bundle, batch_invariant);
  }
}

template <class T>
int64_t Reduction<T>::mail_words(int64_t teams, int64_t blocks_in_team, int64_t rows) const {
  const auto blocks = static_cast<int>(blocks_in_team);
  return teams * letters_for_row(form_, blocks) * mail_rows(static_cast<int>(rows), blocks) *
         static_cast<int64_t>(sizeof(T) / 4);
}

template <class T>
void Reduction<T>::apply_panel(const Multiplier<T>& multiply, const Stage& stage) const {
  const int64_t steps = stage.steps, corner = stage.first + steps;
  const int64_t rows = stage.rows - steps, cols = stage.cols - steps;
  multiply(-1, staging::block(panels_, steps, 0, rows, 2 * steps),
           staging::block(panels_, steps, panels_.cols / 2, cols, 2 * steps).adjoint(), 1,
           staging::block(padded_, corner, corner, rows, cols));
}

template <class T>
void Reduction<T>::run_stages(const std::array<Kernel, 3>& kernels) const {
  const auto count = static_cast<int>(padded_.batch.size()), n = static_cast<int>(padded_.cols);
  for (int first = 0; first < n;) {
    Stage stage = schedule_.stage_from(first);
    const bool alone = stage.holder == Holder::Block;
    stage.teams = alone ? count : std::min(stage.teams, count);
    if (!alone) {
      const int64_t words = mail_words(stage.teams, stage.blocks_in_team, stage.rows);
      check_cuda(cudaMemsetAsync(mail_, 0, words * sizeof(uint64_t), backend_.stream()),
                 "clear the mail");
    }
    launch(backend_, kernels[static_cast<size_t>(stage.holder)],
           {.blocks = int64_t{stage.teams} * stage.blocks_in_team,
            .threads = stage.threads,
            .shared_bytes = stage.shared_bytes,
            .cooperative = !alone},
           {stage, count, n, padded_.rows, padded_.data, left_.tau.data, right_.reflectors.data,
            right_.tau.data, band_, mail_, scratch_, panels_.data});
    if (stage.holder == Holder::Device && multiply_) apply_panel(*multiply_, stage);
    first += stage.steps;
  }
}

template class Reduction<float>;
template class Reduction<double>;
template class Reduction<lanes::Complex<float>>;
template class Reduction<lanes::Complex<double>>;

}  // namespace ladnn::cuda::spectral
