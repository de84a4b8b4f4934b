#include "support/operation.h"

#include <sstream>

namespace ladnn::test {
namespace {

const char* name_of(Op op) {
  return std::array{"None", "Transpose", "Adjoint"}.at(static_cast<size_t>(op));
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

}  // namespace

std::string Operation::to_string() const {
  std::ostringstream text;
  text << name() << '{';
  std::visit(Printer{text}, param_);
  text << '}';
  return text.str();
}

const std::vector<Operation>& all_operations() {
  static const auto all = defaults<SVD, Eigh, Det, SlogDet, Cholesky, LU, LUSolve, Solve,
                                   MatrixInverse, TriangularSolve, CholeskySolve, QR, Householder,
                                   HouseholderProduct, HouseholderApply, MatrixAdd>();
  return all;
}

}  // namespace ladnn::test
