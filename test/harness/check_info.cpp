#include <algorithm>

#include "harness/verdict.h"
#include "support/double_precision.h"
#include "support/factor.h"
#include "support/sensitivity.h"

namespace ladnn::test {
namespace {

int32_t first_zero_on_diagonal(const Matrix& a) {
  for (int32_t i = 0; i < a.min_side(); ++i) {
    if (modulus(a(i, i)) == 0) return i + 1;
  }
  return 0;
}

// The failure that no rounding can change, or 0.
int32_t dictated_info(const Item& item) {
  const Operation& operation = item.operation;
  if (!std::ranges::all_of(item.in, &Matrix::is_finite)) return kInfoNonFinite;
  if (operation.is<LUSolve>()) {
    const auto in_range = [&](const Scalar& p) { return p.real() >= 1 && p.real() <= item.size(); };
    if (!std::ranges::all_of(item.in[1].values(), in_range)) return kInfoBadPivot;
  }
  if (operation.is<LUSolve, CholeskySolve>()) return first_zero_on_diagonal(item.in[0]);
  return operation.is<TriangularSolve>() ? first_zero_on_diagonal(item.matrix()) : 0;
}

// A zero column gives a zero pivot no later than at that column, and a zero row by the end.
int64_t latest_zero_pivot(const Matrix& a) {
  for (int64_t j = 0; j < a.cols(); ++j) {
    if (a.column(j).norm() == 0) return j + 1;
  }
  return ScaledRows(a).has_zero_row ? a.rows() : 0;
}

Real smallest_singular_value(const Matrix& a) { return singular_values(a).values().back().real(); }

bool may_meet_zero_pivot(const Item& item) {
  const Matrix a = ScaledRows(item.in[0]).matrix;
  return item.info <= a.rows() &&
         smallest_singular_value(a.leading(a.rows(), item.info)) <= tolerance(item) * a.norm();
}

// Of the last input: `order` is n + 1 for a matrix that passes as positive definite.
bool may_be_first_nonpositive_minor(const Item& item, int64_t order) {
  const auto first_when_shifted = [&](Real sign) {
    Matrix a = mirrored(item.in.back());
    for (int64_t i = 0; i < a.rows(); ++i) a(i, i) += sign * tolerance(item) * modulus(a(i, i));
    return first_nonpositive_minor(a);
  };
  return first_when_shifted(-1) <= order && order <= first_when_shifted(1);
}

bool may_meet_nonpositive_minor(const Item& item) {
  return item.info <= item.size() && may_be_first_nonpositive_minor(item, item.info);
}

bool truncated_solution_may_overflow(const Item& item) {
  if (item.out[0].min_side() == 0) return false;
  const Matrix s = singular_values(item.in[0]);
  const RankRange ranks(item, s);
  if (ranks.most == 0) return false;
  const Real least =
      std::max(s(0, ranks.most - 1).real() - tolerance(item) * s(0, 0).real(), ranks.cutoff);
  const Real b = item.operation.is<LeastSquares>() ? item.in[1].norm() : 1;
  return 2 * b > item.limits.huge * least;
}

bool pencil_may_overflow(const Item& item) {
  const Pencil pencil(item);
  return !pencil.is_definite || 2 * pencil.a.norm() * pencil.inverse_norm > item.limits.huge;
}

bool function_may_give(const Item& item) {
  const FunctionModel model(item);
  if (item.info == kInfoOutsideDomain) return model.may_leave_domain();
  if (model.must_leave_domain()) return false;
  return item.info == kInfoSuccess || (item.info == kInfoOverflow && model.may_overflow());
}

bool may_overflow(const Item& item) {
  const Operation& operation = item.operation;
  const Real huge = item.limits.huge;
  if (operation.is<Det, SlogDet, Cholesky, HouseholderProduct>()) return false;
  if (operation.is<HouseholderApply>()) return 2 * item.size() * item.in[2].max_abs() > huge;
  if (operation.is<LeastSquares, PseudoInverse>()) return truncated_solution_may_overflow(item);
  if (operation.is<GeneralizedEigh>()) return pencil_may_overflow(item);
  if (operation.is<Polar>() && !operation.param<Polar>().compute_h) return false;
  const Matrix a = item.matrix();
  if (operation.is<SVD, Eigh, Polar, QR, Householder>())
    return 2 * item.size() * a.max_abs() > huge;
  if (operation.is<LU, Solve, MatrixInverse>() && 2 * factor_lu(a).lu.max_abs() > huge) return true;
  if (operation.is<LU>()) return false;
  const Real least = smallest_singular_value(a) - tolerance(item) * a.norm();
  const Real b = operation.is<MatrixInverse>() ? 1 : item.in.back().max_abs();
  return item.size() * b * std::max<Real>(a.norm(), 1) > huge * least;
}

bool is_possible(const Item& item) {
  const Operation& operation = item.operation;
  if (operation.is<Solve, MatrixInverse>()) {
    const int64_t latest = latest_zero_pivot(item.in[0]);
    if (latest > 0 && (item.info <= 0 || item.info > latest)) return false;
    if (item.info > 0) return may_meet_zero_pivot(item);
  }
  if (operation.is<HermitianFunction>()) return function_may_give(item);
  if (operation.is<GeneralizedEigh>()) {
    if (item.info > 0) return may_meet_nonpositive_minor(item);
    if (!may_be_first_nonpositive_minor(item, item.in[1].rows() + 1)) return false;
  }
  if (item.info == kInfoOverflow) return may_overflow(item);
  if (operation.is<LU>()) return item.info == first_zero_on_diagonal(item.out[0]);
  if (operation.is<Cholesky>() && item.info > 0) return may_meet_nonpositive_minor(item);
  return item.info == kInfoSuccess;
}

std::string check_failed_outputs(const Item& item) {
  for (size_t i = 0; i < item.out.size(); ++i) {
    const Argument& output = item.operation.signature().outputs[i];
    const bool complex = output.element == Element::Floating && is_complex(item.dtype);
    Real position = output.first_when_failed;
    for (const Scalar& z : item.out[i].values()) {
      const bool right = output.element == Element::Int32
                             ? z.real() == position++
                             : std::isnan(z.real()) && (!complex || std::isnan(z.imag()));
      if (!right) return text("info is ", item.info, ", but ", output.name, " holds ", z);
    }
  }
  return {};
}

}  // namespace

std::string check_info(const Item& item) {
  if (!item.operation.has_info()) return {};
  if (const int32_t dictated = dictated_info(item)) {
    if (item.info != dictated) return text("info is ", item.info, ", not ", dictated);
  } else if (!is_possible(item)) {
    return text("info is ", item.info, ", which this input cannot give");
  }
  return has_result(item) ? "" : check_failed_outputs(item);
}

}  // namespace ladnn::test
