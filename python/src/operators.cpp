#include "operators.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "ladnn/ladnn.h"

namespace ladnn::python {
namespace {

template <class Param, class T>
struct Member {
  /// The type under which Python sees it.
  using Number = std::conditional_t<std::is_enum_v<T>, int, T>;

  const char* name;
  T Param::*pointer;

  std::vector<Field> fields() const {
    const char* type = std::is_enum_v<T> ? "int" : std::is_same_v<T, bool> ? "bool" : "float";
    return {{name, type, static_cast<Number>(Param{}.*pointer)}};
  }
  void read(Param& param, const double*& next) const {
    param.*pointer = static_cast<T>(static_cast<Number>(*next++));
  }
};

template <class Param>
struct Member<Param, std::optional<double>> {
  const char* name;
  std::optional<double> Param::*pointer;

  std::vector<Field> fields() const { return {{name, "float?"}}; }
  void read(Param& param, const double*& next) const {
    if (const double value = *next++; !std::isnan(value)) param.*pointer = value;
  }
};

template <class Param>
struct Subset {
  std::vector<Field> fields() const { return {{"first", "int?"}, {"last", "int?"}}; }
  void read(Param& param, const double*& next) const {
    const double first = *next++, last = *next++;
    if (std::isnan(first) != std::isnan(last)) throw Error("first and last must be given together");
    const auto index = [](double value) {
      return static_cast<int64_t>(std::clamp(value, -0x1p62, 0x1p62));
    };
    if (!std::isnan(first)) param.subset_by_index = IndexRange{index(first), index(last)};
  }
};

template <class Param, class T>
Member<Param, T> member(const char* name, T Param::*pointer) {
  return {name, pointer};
}

template <class Opr, class... Members>
OperatorKind kind(Members... members) {
  std::vector<Field> fields;
  (std::ranges::copy(members.fields(), std::back_inserter(fields)), ...);
  const auto decode = [=, count = fields.size()](Params values) {
    if (values.size() != count) {
      throw std::invalid_argument(std::string(Opr::kName) + " takes " + std::to_string(count) +
                                  " parameters, got " + std::to_string(values.size()));
    }
    typename Opr::Param param;
    [[maybe_unused]] const double* next = values.data();
    (members.read(param, next), ...);
    return param;
  };
  return {.name = Opr::kName,
          .fields = fields,
          .signature =
              [=](Params values) {
                const auto param = decode(values);
                Opr::check_param(param, DType::Float64);
                return Opr::signature(param);
              },
          .create = [=](Handle& handle, Params values) -> std::unique_ptr<OperatorBase> {
            auto opr = handle.create_operator<Opr>();
            opr->param() = decode(values);
            return opr;
          }};
}

}  // namespace

std::span<const OperatorKind> operator_kinds() {
  static const std::vector<OperatorKind> kinds{
      kind<Cholesky>(member("upper", &CholeskyParam::upper)),
      kind<CholeskySolve>(member("upper", &CholeskySolveParam::upper)),
      kind<Det>(),
      kind<Eigh>(member("upper", &EighParam::upper), member("compute_v", &EighParam::compute_v),
                 Subset<EighParam>()),
      kind<GeneralizedEigh>(member("upper", &GeneralizedEighParam::upper),
                            member("compute_v", &GeneralizedEighParam::compute_v),
                            Subset<GeneralizedEighParam>()),
      kind<HermitianFunction>(member("function", &HermitianFunctionParam::function),
                              member("exponent", &HermitianFunctionParam::exponent),
                              member("floor", &HermitianFunctionParam::floor),
                              member("upper", &HermitianFunctionParam::upper)),
      kind<Householder>(),
      kind<HouseholderApply>(member("left", &HouseholderApplyParam::left),
                             member("op", &HouseholderApplyParam::op)),
      kind<HouseholderProduct>(),
      kind<LeastSquares>(member("rcond", &LeastSquaresParam::rcond)),
      kind<LU>(),
      kind<LUSolve>(member("op", &LUSolveParam::op)),
      kind<MatrixInverse>(),
      kind<Polar>(member("nearest_rotation", &PolarParam::nearest_rotation),
                  member("compute_h", &PolarParam::compute_h), member("left", &PolarParam::left)),
      kind<PseudoInverse>(member("rcond", &PseudoInverseParam::rcond),
                          member("compute_inverse", &PseudoInverseParam::compute_inverse)),
      kind<QR>(member("mode", &QRParam::mode)),
      kind<SlogDet>(),
      kind<Solve>(),
      kind<SVD>(member("full_matrices", &SVDParam::full_matrices),
                member("compute_uv", &SVDParam::compute_uv), Subset<SVDParam>()),
      kind<TriangularSolve>(member("upper", &TriangularSolveParam::upper),
                            member("left", &TriangularSolveParam::left),
                            member("op", &TriangularSolveParam::op),
                            member("unit_diagonal", &TriangularSolveParam::unit_diagonal)),
  };
  return kinds;
}

const OperatorKind& operator_kind(std::string_view name) {
  for (const OperatorKind& candidate : operator_kinds()) {
    if (candidate.name == name) return candidate;
  }
  throw std::invalid_argument("ladnn has no operator " + std::string(name));
}

}  // namespace ladnn::python
