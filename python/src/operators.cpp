#include "operators.h"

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

  Field field() const { return {name, static_cast<Number>(Param{}.*pointer)}; }
  void set(Param& param, double value) const {
    param.*pointer = static_cast<T>(static_cast<Number>(value));
  }
};

template <class Param, class T>
Member<Param, T> member(const char* name, T Param::*pointer) {
  return {name, pointer};
}

template <class Opr, class... Members>
OperatorKind kind(Members... members) {
  const auto decode = [=](Params values) {
    if (values.size() != sizeof...(members)) {
      throw std::invalid_argument(std::string(Opr::kName) + " takes " +
                                  std::to_string(sizeof...(members)) + " parameters, got " +
                                  std::to_string(values.size()));
    }
    typename Opr::Param param;
    [[maybe_unused]] auto value = values.begin();
    (members.set(param, *value++), ...);
    return param;
  };
  return {.name = Opr::kName,
          .fields = {members.field()...},
          .signature = [=](Params values) { return Opr::signature(decode(values)); },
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
      kind<Eigh>(member("upper", &EighParam::upper), member("compute_v", &EighParam::compute_v)),
      kind<Householder>(),
      kind<HouseholderApply>(member("left", &HouseholderApplyParam::left),
                             member("op", &HouseholderApplyParam::op)),
      kind<HouseholderProduct>(),
      kind<LU>(),
      kind<LUSolve>(member("op", &LUSolveParam::op)),
      kind<MatrixInverse>(),
      kind<QR>(member("mode", &QRParam::mode)),
      kind<SlogDet>(),
      kind<Solve>(),
      kind<SVD>(member("full_matrices", &SVDParam::full_matrices),
                member("compute_uv", &SVDParam::compute_uv)),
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
