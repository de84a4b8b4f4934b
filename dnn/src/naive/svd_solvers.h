// The SVD in two forms: with whole factors, and with factors that are only ever applied.
#pragma once

#include "naive/lapack.h"

namespace ladnn::naive {

/// src = u * diag(s) * vt * 2^exponent.
template <class T>
struct WholeSvd : lapack::SvdArguments<T> {
  WholeSvd(WorkspaceBundle& bundle, int64_t m, int64_t n, char job)
      : WholeSvd(bundle, m, n, job, std::min(m, n), std::max(m, n)) {}

  int32_t factor(const Matrices<const T>& src, int64_t index) {
    if (!this->a.load(src, index)) return kInfoNonFinite;
    exponent = this->a.normalise();
    if (this->gesdd() != 0) {  // the slower gesvd converges more often
      this->a.load(src, index);
      this->a.normalise();
      if (this->gesvd() != 0) return kInfoNoConvergence;
    }
    for (Real<T>& value : this->s.values()) value = std::abs(value);  // LAPACK may give -0
    return kInfoSuccess;
  }

  int exponent = 0;

 private:
  WholeSvd(WorkspaceBundle& bundle, int64_t m, int64_t n, char job, int64_t k, int64_t longer)
      : lapack::SvdArguments<T>{job,
                                {bundle, m, n, longer},
                                {bundle, job == 'N' ? 0 : m, job == 'A' ? m : k, longer},
                                {bundle, 1, k, longer},
                                {bundle, job == 'A' ? n : k, job == 'N' ? 0 : n, longer},
                                lapack::svd_scratch<T>(bundle, k, longer, job != 'N')} {}
};

/// gesdd without its last step. With k = min(m,n), each side's singular vectors are that side's
/// reflectors times a real k x k matrix, so a few of them, or a few products, cost little.
template <class T>
class FactoredSvd {
 public:
  /// That of u, and that of v.
  enum class Side { Left, Right };

  /// `columns` is the most that `reflect` will get. With none, only the values are found.
  FactoredSvd(WorkspaceBundle& bundle, int64_t m, int64_t n, int64_t columns)
      : FactoredSvd(bundle, m < n, std::max(m, n), std::min(m, n), columns) {}

  int32_t factor(const Matrices<const T>& src, int64_t index) {
    if (!a_.load(wide_ ? src.adjoint() : src, index)) return kInfoNonFinite;
    exponent_ = a_.normalise();
    if (r_.size() > 0) {
      lapack::geqrf(a_, tau_r_, work_);
      r_.assign(a_);
      clear_outside(Part::Upper, r_.data(), r_.rows(), r_.cols());
    }
    lapack::gebrd(reduced(), band_, tau_q_, tau_p_, work_);
    if (lapack::bdsdc(band_, u_, v_, band_work_, int_work_) != 0 && !solve_band_slowly()) {
      return kInfoNoConvergence;
    }
    if (v_.size() > 0) transpose_in_place(v_.data(), v_.rows());
    for (Real<T>& value : values().values()) value = std::abs(value);
    return kInfoSuccess;
  }

  /// Descending, and to be multiplied by 2^exponent.
  const Dense<Real<T>>& values() const { return band_.diagonal; }
  int exponent() const { return exponent_; }
  const Dense<Real<T>>& inner_vectors(Side side) const { return is_long(side) ? u_ : v_; }

  /// Multiplies `c`, which has the side's number of rows, by its reflectors or their adjoint.
  void reflect(Side side, bool adjoint, const Dense<T>& c) const {
    if (!is_long(side)) return lapack::ormbr('P', adjoint, reduced(), tau_p_, c, work_);
    if (r_.size() > 0 && adjoint) lapack::ormqr(true, true, a_, tau_r_, c, work_);
    lapack::ormbr('Q', adjoint, reduced(), tau_q_, c, work_);
    if (r_.size() > 0 && !adjoint) lapack::ormqr(true, false, a_, tau_r_, c, work_);
  }

 private:
  FactoredSvd(WorkspaceBundle& bundle, bool wide, int64_t longer, int64_t k, int64_t columns)
      : wide_(wide),
        a_(bundle, longer, k, longer),
        // From this height on, a QR first saves work.
        r_(bundle, 3 * lapack::capped(longer) >= 5 * lapack::capped(k) ? k : 0, k, longer),
        tau_r_(bundle, 1, k, longer),
        tau_q_(bundle, 1, k, longer),
        tau_p_(bundle, 1, k, longer),
        work_(bundle, 1, lapack::block_scratch(3 * lapack::capped(k) + lapack::capped(columns)),
              longer),
        band_(bundle, k),
        u_(bundle, columns > 0 ? k : 0, k, k),
        v_(bundle, u_.rows(), k, k),
        band_work_(bundle, 1, 4 * lapack::capped(k) + 3 * int64_t{u_.size()}, k),
        int_work_(bundle, 8, k, k) {}

  bool is_long(Side side) const { return (side == Side::Left) != wide_; }
  const Dense<T>& reduced() const { return r_.size() > 0 ? r_ : a_; }

  // As in `WholeSvd`. gebrd also leaves the band in the matrix.
  bool solve_band_slowly() const {
    for (int i = 0; i < a_.cols(); ++i) {
      band_.diagonal[i] = std::real(reduced()(i, i));
      if (i > 0) band_.beside[i - 1] = std::real(reduced()(i - 1, i));
    }
    u_.set_identity();
    v_.set_identity();
    return lapack::bdsqr(band_, u_, v_.first_columns(v_.rows()), band_work_) == 0;
  }

  bool wide_;
  int exponent_ = 0;
  Dense<T> a_, r_, tau_r_, tau_q_, tau_p_, work_;
  lapack::Band<Real<T>> band_;
  Dense<Real<T>> u_, v_, band_work_;
  Dense<int> int_work_;
};

}  // namespace ladnn::naive
