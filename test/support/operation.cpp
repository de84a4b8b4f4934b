#include "support/operation.h"

#include <sstream>

namespace ladnn::test {
namespace {

const char* name_of(Op op) {
  return std::array{"None", "Transpose", "Adjoint"}.at(static_cast<size_t>(op));
}

std::string text_of(std::optional<double> number) {
  return number ? (std::ostringstream() << *number).str() : "none";
}

struct Printer {
  std::ostream& out;

  void operator()(const NoParam& /*p*/) const {}
  void operator()(const CholeskyParam& p) const { out << "upper=" << p.upper; }
  void operator()(const CholeskySolveParam& p) const { out << "upper=" << p.upper; }
  void operator()(const LUSolveParam& p) const { out << "op=" << name_of(p.op); }
  void operator()(const EighParam& p) const {
    out << "upper=" << p.upper << " compute_v=" << p.compute_v;
  }
  void operator()(const GeneralizedEighParam& p) const {
    out << "upper=" << p.upper << " compute_v=" << p.compute_v;
  }
  void operator()(const HermitianFunctionParam& p) const {
    out << std::array{"Sqrt", "Power", "Log", "Exp"}.at(static_cast<size_t>(p.function))
        << " exponent=" << p.exponent << " floor=" << text_of(p.floor) << " upper=" << p.upper;
  }
  void operator()(const PolarParam& p) const {
    out << "nearest_rotation=" << p.nearest_rotation << " compute_h=" << p.compute_h
        << " left=" << p.left;
  }
  void operator()(const LeastSquaresParam& p) const { out << "rcond=" << text_of(p.rcond); }
  void operator()(const PseudoInverseParam& p) const {
    out << "rcond=" << text_of(p.rcond) << " compute_inverse=" << p.compute_inverse;
  }
  void operator()(const HouseholderApplyParam& p) const {
    out << "left=" << p.left << " op=" << name_of(p.op);
  }
  void operator()(const MatrixAddParam& p) const {
    out << "alpha=" << p.alpha << " beta=" << p.beta << " op_a=" << name_of(p.op_a)
        << " op_b=" << name_of(p.op_b);
  }
  void operator()(const QRParam& p) const {
    out << "mode=" << std::array{"Reduced", "Complete", "R"}.at(static_cast<size_t>(p.mode));
  }
  void operator()(const SVDParam& p) const {
    out << "full_matrices=" << p.full_matrices << " compute_uv=" << p.compute_uv;
  }
  void operator()(const TriangularSolveParam& p) const {
    out << "upper=" << p.upper << " left=" << p.left << " op=" << name_of(p.op)
        << " unit_diagonal=" << p.unit_diagonal;
  }
};

template <class... Oprs>
std::vector<Operation> defaults() {
  return {Operation::of<Oprs>()...};
}

template <class Opr>
Operation with_subset(const Operation& operation, IndexRange subset) {
  auto param = operation.param<Opr>();
  param.subset_by_index = subset;
  return Operation::of<Opr>(param);
}

}  // namespace

std::optional<IndexRange> Operation::subset() const {
  if (is<SVD>()) return param<SVD>().subset_by_index;
  if (is<Eigh>()) return param<Eigh>().subset_by_index;
  return is<GeneralizedEigh>() ? param<GeneralizedEigh>().subset_by_index : std::nullopt;
}

Operation Operation::fitted_to(int64_t count) const {
  const std::optional<IndexRange> own = subset();
  if (!own) return *this;
  const IndexRange fitted{std::min(own->first, count - 1), std::min(own->last, count - 1)};
  if (is<SVD>()) return with_subset<SVD>(*this, fitted);
  return is<Eigh>() ? with_subset<Eigh>(*this, fitted)
                    : with_subset<GeneralizedEigh>(*this, fitted);
}

std::string Operation::to_string() const {
  std::ostringstream text;
  text << name() << '{';
  std::visit(Printer{text}, param_);
  if (const auto range = subset()) text << " subset=" << range->first << ".." << range->last;
  text << '}';
  return text.str();
}

const std::vector<Operation>& all_operations() {
  static const auto all =
      defaults<SVD, Eigh, Det, SlogDet, Cholesky, LU, LUSolve, Solve, MatrixInverse,
               TriangularSolve, CholeskySolve, QR, Householder, HouseholderProduct,
               HouseholderApply, MatrixAdd, HermitianFunction, GeneralizedEigh, Polar, LeastSquares,
               PseudoInverse>();
  return all;
}

}  // namespace ladnn::test
