#include "cpu/cholesky_in_output.h"

#include "ladnn/oprs/cholesky.h"
#include "naive/lapack.h"
#include "naive/matrix_loop.h"

namespace ladnn::cpu {
namespace {

// To LAPACK, the row-major output is the transpose, whose factor is the transposed factor.
template <class T>
class CholeskyInOutput final : public naive::MatrixLoop {
 public:
  CholeskyInOutput(const Problem& problem, WorkspaceBundle& bundle)
      : MatrixLoop(problem),
        side_(static_cast<int>(problem.rows())),
        upper_(problem.param<Cholesky>().upper) {
    if (problem.rows() * problem.rows() > INT_MAX) {
      bundle.refuse("its matrix has more elements than LAPACK's 32-bit integers can count");
    }
  }

 private:
  static constexpr int kRowsAtATime = 16;

  int32_t compute(int64_t index) override {
    const naive::Strided<T> a{output<T>(0).at(index), side_, 1};
    if (!load(index, a)) return kInfoNonFinite;
    const auto potrf = naive::lapack::pick<T>(
        LADNN_LAPACK(LAPACKE_spotrf_work), LADNN_LAPACK(LAPACKE_dpotrf_work),
        LADNN_LAPACK(LAPACKE_cpotrf_work), LADNN_LAPACK(LAPACKE_zpotrf_work));
    const int info = potrf(LAPACK_COL_MAJOR, upper_ ? 'L' : 'U', side_, a.data, std::max(side_, 1));
    // potrf takes a NaN for a pivot.
    for (int i = 0; i < (info == 0 ? side_ : info - 1); ++i) {
      if (!naive::is_finite(*a.from(i, i).data)) return i + 1;
    }
    return info;
  }

  // Each row is screened while it is in the cache.
  bool load(int64_t index, naive::Strided<T> a) const {
    const Matrices<const T> src = input<T>(0);
    const naive::Strided<const T> from{src.at(index), src.row_stride, src.col_stride};
    for (int top = 0; top < side_; top += kRowsAtATime) {
      const int bottom = std::min(top + kRowsAtATime, side_), left = upper_ ? top : 0;
      naive::copy_matrix(from.from(top, left), a.from(top, left), bottom - top,
                         (upper_ ? side_ : bottom) - left);
      for (int i = top; i < bottom; ++i) {
        const std::span<T> row(a.from(i, 0).data, side_);
        row[i] = std::real(row[i]);
        std::ranges::fill(upper_ ? row.first(i) : row.subspan(i + 1), T{});
        if (!naive::all_finite(naive::parts_of(upper_ ? row.subspan(i) : row.first(i + 1)))) {
          return false;
        }
      }
    }
    return true;
  }

  int side_;
  bool upper_;
};

}  // namespace

Algorithms cholesky_in_output() { return naive::only_algorithm<CholeskyInOutput>("potrf"); }

}  // namespace ladnn::cpu
