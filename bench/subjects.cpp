#include "subjects.h"

#include <bit>

#include "common/check.h"

namespace ladnn::bench {
namespace {

template <class Opr>
test::Operation make([[maybe_unused]] const Cell& cell) {
  typename Opr::Param param;
  if constexpr (requires { param.upper; }) param.upper = cell.has(kUpper);
  if constexpr (requires { param.left; }) param.left = !cell.has(kRight);
  if constexpr (requires { param.op; }) param.op = op_of(cell);
  if constexpr (requires { param.op_a; }) param.op_a = op_of(cell);
  if constexpr (requires { param.unit_diagonal; }) param.unit_diagonal = cell.has(kUnit);
  if constexpr (requires { param.compute_v; }) param.compute_v = !cell.has(kValues);
  if constexpr (requires { param.compute_uv; }) param.compute_uv = !cell.has(kValues);
  if constexpr (requires { param.full_matrices; }) param.full_matrices = cell.has(kFull);
  if constexpr (requires { param.mode; }) {
    if (cell.has(kFull)) param.mode = QR::Mode::Complete;
    if (cell.has(kROnly)) param.mode = QR::Mode::R;
  }
  if constexpr (requires { param.compute_inverse; }) param.compute_inverse = !cell.has(kValues);
  if constexpr (requires { param.rcond; }) {
    // The default would keep the values that rounding to 16 bits adds.
    if (cell.has_16_bits() && cell.spectrum == Spectrum::RankDeficient) param.rcond = 0.01;
  }
  if constexpr (requires { param.subset_by_index; }) {
    const int64_t all = std::min(cell.m, cell.n), count = std::max<int64_t>(all / 8, 1);
    const int64_t first = std::is_same_v<Opr, SVD> ? 0 : all - count;
    if (cell.has(kSubset)) param.subset_by_index = {first, first + count - 1};
  }
  return test::Operation::of<Opr>(param);
}

test::Operation make_function(const Cell& cell) {
  HermitianFunctionParam param{.exponent = -0.5, .upper = cell.has(kUpper)};
  if (cell.has(kLog)) param.function = HermitianFunction::Function::Log;
  if (cell.has(kExp)) param.function = HermitianFunction::Function::Exp;
  if (cell.has(kPower)) param.function = HermitianFunction::Function::Power;
  if (cell.spectrum != Spectrum::Gaussian) param.floor = 1e-3;
  return test::Operation::of<HermitianFunction>(param);
}

test::Operation make_polar(const Cell& cell) {
  return test::Operation::of<Polar>({.nearest_rotation = cell.has(kRotation),
                                     .compute_h = !cell.has(kUOnly),
                                     .left = cell.has(kLeft)});
}

constexpr unsigned kOps = kTranspose | kAdjoint;
constexpr Structure kGeneral = Structure::General, kDefinite = Structure::Definite;

constexpr Subject kSubjects[] = {
    {"cholesky", make<Cholesky>, kDefinite, Shapes::Square, Operands::None, kUpper},
    {"det", make<Det>},
    {"slogdet", make<SlogDet>},
    {"lu", make<LU>, kGeneral, Shapes::Any, Operands::None, 0, true},
    {"solve", make<Solve>, kGeneral, Shapes::Square, Operands::Rhs, kBroadcast},
    {"inverse", make<MatrixInverse>},
    {"qr", make<QR>, kGeneral, Shapes::Any, Operands::None, kFull | kROnly, true},
    {"eigh", make<Eigh>, Structure::Hermitian, Shapes::Square, Operands::None,
     kValues | kUpper | kSubset, true},
    {"svd", make<SVD>, kGeneral, Shapes::Any, Operands::None, kValues | kFull | kSubset, true},
    {"lu_solve", make<LUSolve>, kDefinite, Shapes::Square, Operands::PivotsAndRhs, kOps},
    {"triangular_solve", make<TriangularSolve>, kDefinite, Shapes::Square, Operands::Rhs,
     kUpper | kRight | kUnit | kOps},
    {"cholesky_solve", make<CholeskySolve>, kDefinite, Shapes::Square, Operands::Rhs, kUpper},
    {"householder", make<Householder>, kGeneral, Shapes::Any, Operands::None, 0, true},
    {"householder_product", make<HouseholderProduct>, kGeneral, Shapes::NotWide, Operands::Tau},
    {"householder_apply", make<HouseholderApply>, kGeneral, Shapes::Any, Operands::TauAndRhs,
     kRight | kOps},
    {"matrix_add", make<MatrixAdd>, kGeneral, Shapes::Any, Operands::Addend, kOps},
    {"hermitian_function", make_function, kDefinite, Shapes::Square, Operands::None,
     kUpper | kLog | kExp | kPower, true},
    {"generalized_eigh", make<GeneralizedEigh>, Structure::Hermitian, Shapes::Square,
     Operands::Metric, kValues | kUpper | kSubset, true},
    {"polar", make_polar, kGeneral, Shapes::Any, Operands::None, kRotation | kLeft | kUOnly, true},
    {"least_squares", make<LeastSquares>, kGeneral, Shapes::Any, Operands::Rhs, kBroadcast, true},
    {"pseudo_inverse", make<PseudoInverse>, kGeneral, Shapes::Any, Operands::None, kValues, true},
};

}  // namespace

bool Subject::accepts(const Cell& cell) const {
  if ((cell.variant & ~variants) != 0) return false;
  if (std::popcount(cell.variant & (kLog | kExp | kPower)) > 1) return false;
  if (cell.has(kFull) && cell.has(kSubset)) return false;
  if ((shapes == Shapes::Square || cell.has(kRotation)) && cell.m != cell.n) return false;
  if (shapes == Shapes::NotWide && cell.m < cell.n) return false;
  if (cell.spectrum == Spectrum::RankDeficient) return takes_rank_deficient;
  // The other operators are given factors, whose spectrum cannot change their work.
  return cell.spectrum == Spectrum::Gaussian || operands == Operands::None ||
         takes_rank_deficient || name == "solve";
}

std::span<const Subject> subjects() { return kSubjects; }

const Subject& find_subject(std::string_view name) {
  std::string known;
  for (const Subject& subject : kSubjects) {
    if (subject.name == name) return subject;
    known.append(subject.name).append(", ");
  }
  fail("--op must be one of ", known, "or all, got \"", name, "\"");
}

Op op_of(const Cell& cell) {
  if (cell.has(kAdjoint)) return Op::Adjoint;
  return cell.has(kTranspose) ? Op::Transpose : Op::None;
}

std::vector<MatrixSource> input_sources(const Cell& cell) {
  const MatrixSource first{cell.m, cell.n, cell.dtype, cell.subject->structure, cell.spectrum};
  const MatrixSource pivots{cell.n, 1, DType::Int32, Structure::Pivots};
  const MatrixSource tau{.rows = std::min(cell.m, cell.n),
                         .cols = 1,
                         .dtype = cell.dtype,
                         .structure = Structure::Tau,
                         .reflector_rows = cell.m};
  const auto second = [&](int64_t rows, int64_t cols, bool swap) {
    return MatrixSource{
        .rows = swap ? cols : rows, .cols = swap ? rows : cols, .dtype = cell.dtype, .seed = 1};
  };
  const MatrixSource rhs = second(cell.m, cell.rhs, cell.has(kRight));
  switch (cell.subject->operands) {
    case Operands::None:
      break;
    case Operands::Rhs:
      return {first, rhs};
    case Operands::PivotsAndRhs:
      return {first, pivots, rhs};
    case Operands::Tau:
      return {first, tau};
    case Operands::TauAndRhs:
      return {first, tau, rhs};
    case Operands::Metric:
      return {first, {cell.n, cell.n, cell.dtype, Structure::Definite, Spectrum::Gaussian, 1}};
    case Operands::Addend:
      return {first, second(cell.m, cell.n, op_of(cell) != Op::None)};
  }
  return {first};
}

}  // namespace ladnn::bench
