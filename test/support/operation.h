// An operator and its `Param` as one run-time value.
#pragma once

#include <variant>

#include "ladnn/ladnn.h"

namespace ladnn::test {

class Operation {
 public:
  template <class Opr>
  static Operation of(const typename Opr::Param& param = {}) {
    return Operation(param, Opr::signature(param), [](const Operation& self, Handle& handle) {
      auto* opr = new Opr(handle);
      opr->param() = self.param<Opr>();
      return std::unique_ptr<OperatorBase>(opr);
    });
  }

  std::string_view name() const { return signature_.name; }
  const Signature& signature() const { return signature_; }
  template <class... Oprs>
  bool is() const {
    return ((name() == Oprs::kName) || ...);
  }
  template <class Opr>
  const typename Opr::Param& param() const {
    return std::get<typename Opr::Param>(param_);
  }
  bool has_info() const { return (signature_.outputs.end() - 1)->name == kInfoArgument.name; }
  std::optional<IndexRange> subset() const;
  /// The same, with any subset's ends lowered to lie among this many values.
  Operation fitted_to(int64_t count) const;

  std::unique_ptr<OperatorBase> create(Handle& handle) const { return create_(*this, handle); }
  /// Such as `Eigh{upper=0 compute_v=1}`.
  std::string to_string() const;

 private:
  using AnyParam = std::variant<NoParam, CholeskyParam, CholeskySolveParam, EighParam,
                                HouseholderApplyParam, GeneralizedEighParam, HermitianFunctionParam,
                                LeastSquaresParam, LUSolveParam, MatrixAddParam, PolarParam,
                                PseudoInverseParam, QRParam, SVDParam, TriangularSolveParam>;
  using Create = std::unique_ptr<OperatorBase> (*)(const Operation&, Handle&);

  Operation(const AnyParam& param, const Signature& signature, Create create)
      : param_(param), signature_(signature), create_(create) {}

  AnyParam param_;
  Signature signature_;
  Create create_;
};

/// Every operator, with its default `Param`.
const std::vector<Operation>& all_operations();

}  // namespace ladnn::test
