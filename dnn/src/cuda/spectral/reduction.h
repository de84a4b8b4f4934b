// Householder reductions to real tridiagonal and bidiagonal form, with no help from the host.
#pragma once

#include "cuda/product.h"
#include "cuda/spectral/schedule.h"

namespace ladnn::cuda::spectral {

/// A real tridiagonal or upper bidiagonal matrix for each of a batch. Both arrays have n places
/// for each; `off[i]` joins i and i + 1.
template <class R>
struct Band {
  R *diagonal, *off;
};

/// Reflectors as `HouseholderApply` takes them: the k-th lies below the diagonal of column k.
template <class T>
struct Transform {
  Matrices<T> reflectors, tau;
};

/// Gives a = left * band * right^H, where `right` is `left` for the tridiagonal form.
template <class T>
class Reduction {
 public:
  /// `a` has the problem's longer side as its rows.
  Reduction(const Problem& problem, WorkspaceBundle& bundle, Form form, bool batch_invariant);

  /// Takes the input, scaled to about 1, in `padded()`: for the tridiagonal form its lower
  /// triangle.
  const Matrices<T>& padded() const { return padded_; }
  void tridiagonalise() const;
  void bidiagonalise() const;

  Band<lanes::Real<T>> band() const { return band_; }
  const Transform<T>& left() const { return left_; }
  const Transform<T>& right() const { return right_; }

  /// What the kernels see.
  struct Job {
    Stage stage;
    int count, n;
    int64_t leading;
    T *a, *left_tau, *right, *right_tau;
    Band<lanes::Real<T>> band;
    uint64_t* mail;
    T *scratch, *panels;
  };

 private:
  using Kernel = void (*)(Job);
  /// `kernels` are in the order of `Holder`.
  void run_stages(const std::array<Kernel, 3>& kernels) const;
  void apply_panel(const Multiplier<T>& multiply, const Stage& stage) const;
  int64_t mail_words(int64_t teams, int64_t blocks_in_team, int64_t rows) const;

  const CudaBackend& backend_;
  Form form_;
  Schedule schedule_;
  Matrices<T> padded_;
  Transform<T> left_, right_;
  Band<lanes::Real<T>> band_;
  uint64_t* mail_;
  T* scratch_;
  /// The vectors of a stage that only reads, and then the adjoint of what the columns owe of them.
  Matrices<T> panels_;
  std::optional<Multiplier<T>> multiply_;
};

/// The rows of a team's mail: the tridiagonal form pads each block's, and a panel adds its own.
LADNN_PORTABLE int mail_rows(int rows, int blocks_in_team) {
  return (rows + blocks_in_team + 2 * panel_steps(sizeof(float)) + 15) / 16 * 16;
}
/// The letters, of one T each, that a team has for each row. They serve even and odd steps in turn.
LADNN_PORTABLE int letters_for_row(Form form, int blocks_in_team) {
  return 2 * (form == Form::Tridiagonal ? 2 : blocks_in_team + 2);
}

}  // namespace ladnn::cuda::spectral
