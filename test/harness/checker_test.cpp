// The Checker must fail an operator that is broken in any one way.
#include "harness/checker.h"

#include <gtest/gtest-spi.h>

namespace ladnn::test {
namespace {

using Damage = std::function<void(const Arguments&)>;

class BrokenDevice final : public Device {
 public:
  BrokenDevice(HandleType type, Damage damage) : Device(type), damage_(std::move(damage)) {}

  void exec(const OperatorBase& opr, const Arguments& arguments) override {
    Device::exec(opr, arguments);
    damage_(arguments);
  }

 private:
  Damage damage_;
};

// The smallest side at which every host algorithm has a workspace.
constexpr int64_t kWithWorkspace = 9;

// `run` must give one failure, which mentions `fault`.
void expect_caught(const Target& target, const Operation& operation, const std::string& fault,
                   const Damage& damage, const std::function<void(AnyChecker&)>& run) {
  BrokenDevice device(target.device.handle().type(), damage);
  ::testing::TestPartResultArray results;
  {
    const ::testing::ScopedFakeTestPartResultReporter intercept(&results);
    AnyChecker checker({device, target.dtype}, operation);
    run(checker);
  }
  const std::string message = results.size() ? results.GetTestPartResult(0).message() : "";
  if (message.find(fault) != std::string::npos) return;
  // LADNN_TEST_ALGORITHMS may have left nothing to break.
  if (results.size() == 0 && std::getenv("LADNN_TEST_ALGORITHMS")) return;
  report_failure(operation.to_string() + ": \"" + fault + "\" was not reported; got: " + message);
}

// On five matrices of n x n.
void expect_caught(const Target& target, const Operation& operation, const std::string& fault,
                   const Damage& damage, Kind kind = Kind::Gaussian, int64_t n = 4) {
  expect_caught(target, operation, fault, damage,
                [&](AnyChecker& checker) { checker.set_generator(kind).exec_sized(5, n, n); });
}

// An operator that gives these outputs, `info` included, for these inputs.
void expect_rejected(const Target& target, const Operation& operation, const std::string& fault,
                     const std::vector<Matrix>& inputs, const std::vector<Matrix>& outputs) {
  const auto damage = [&](const Arguments& a) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Argument& output = operation.signature().outputs[i];
      if (output.used)
        write_matrix(a.outputs[i], static_cast<int>(output.axes.size()), 0, outputs[i]);
    }
  };
  expect_caught(target, operation, fault, damage,
                [&](AnyChecker& checker) { checker.execm(inputs); });
}

Matrix scalar(Real value) { return {1, 1, value}; }
const Matrix kSuccess = scalar(kInfoSuccess);

template <class T = float>
T* output(const Arguments& arguments, size_t i) {
  return static_cast<T*>(arguments.outputs[i].ptr);
}

void negate(float* first, size_t count, size_t step = 1) {
  for (size_t i = 0; i < count; ++i) first[i * step] *= -1;
}

LADNN_TEST(Host, Checker, CatchesAnInaccurateOutputOfEveryOperator) {
  for (const Operation& operation : all_operations()) {
    for (size_t i = 0; i < operation.signature().outputs.size(); ++i) {
      if (operation.signature().outputs[i].element == Element::Int32) continue;
      expect_caught(target, operation, "has ratio", [i](const Arguments& a) {
        const std::span values(output(a, i), a.outputs[i].layout.total_nr_elems());
        for (float& value : values) value *= 1.001F;
      });
    }
  }
}

LADNN_TEST(Host, Checker, CatchesInaccurateValuesWithoutVectors) {
  const auto damage = [](size_t i) {
    return [i](const Arguments& a) { output(a, i)[4] *= 1.001F; };
  };
  expect_caught(target, Operation::of<Eigh>({.compute_v = false}), "matrix 1 (Gaussian)",
                damage(0));
  expect_caught(target, Operation::of<SVD>({.compute_uv = false}), "values has ratio", damage(1));
  expect_caught(target, Operation::of<QR>({QR::Mode::R}), "has ratio",
                [](const Arguments& a) { output(a, 1)[0] *= 1.01F; });
}

LADNN_TEST(Host, Checker, CatchesWrongOrderAndSigns) {
  expect_caught(target, Operation::of<Eigh>(), "not real and positive",
                [](const Arguments& a) { negate(output(a, 1), 4, 4); });
  expect_caught(target, Operation::of<Eigh>(), "out of order", [](const Arguments& a) {
    std::swap(output(a, 0)[0], output(a, 0)[1]);
    for (size_t i = 0; i < 16; i += 4) std::swap(output(a, 1)[i], output(a, 1)[i + 1]);
  });
  expect_caught(target, Operation::of<QR>(), "differs from the reference", [](const Arguments& a) {
    negate(output(a, 0), 4, 4);
    negate(output(a, 1), 4);
  });
  expect_caught(target, Operation::of<Cholesky>(), "other triangle",
                [](const Arguments& a) { output(a, 0)[1] = 1e-30F; });
}

LADNN_TEST(Host, Checker, CatchesTheWrongSubset) {
  const Matrix a = Matrix::diagonal({1, 2, 3}), first{{1, 0, 0}}, second{{0, 1, 0}};
  constexpr IndexRange kSecond{1, 1};
  const Operation eigh = Operation::of<Eigh>({.subset_by_index = kSecond});
  expect_rejected(target, eigh, "values has", {a}, {scalar(1), first.adjoint()});
  expect_rejected(target, eigh, "residual has", {a}, {scalar(2), first.adjoint()});
  expect_rejected(target, eigh, "orthogonality", {a}, {scalar(2), Matrix(3, 1)});
  const Operation svd = Operation::of<SVD>({.subset_by_index = kSecond});
  expect_rejected(target, svd, "values has", {a}, {first.adjoint(), scalar(1), first});
  expect_rejected(target, svd, "residual", {a}, {second.adjoint(), scalar(2), Real{-1} * second});
  expect_rejected(target, Operation::of<GeneralizedEigh>({.subset_by_index = kSecond}),
                  "values has", {a, Matrix::identity(3, 3)}, {scalar(1), first.adjoint()});
}

LADNN_TEST(Host, Checker, CatchesAWrongMatrixFunction) {
  using enum HermitianFunctionParam::Function;
  const Operation root = Operation::of<HermitianFunction>();
  const Matrix a = Matrix::diagonal({4, 9}), failed(2, 2, std::nanl(""));
  expect_rejected(target, root, "distance from f(src)", {a}, {Matrix::diagonal({2, -3})});
  expect_rejected(target, root, "exactly Hermitian", {a}, {{{2, 1e-30}, {0, 3}}});
  expect_rejected(target, root, "cannot give", {Matrix::diagonal({1, -0.01})},
                  {Matrix::diagonal({1, 0}), kSuccess});
  expect_rejected(target, root, "cannot give", {Matrix::diagonal({1, -1e-7})},
                  {failed, scalar(kInfoOutsideDomain)});
  expect_rejected(target, Operation::of<HermitianFunction>({.floor = 9}), "has ratio", {a},
                  {Matrix::diagonal({2, 3})});
  expect_rejected(target, Operation::of<HermitianFunction>({Log}), "cannot give", {Matrix(2, 2)},
                  {Matrix(2, 2), kSuccess});
  expect_rejected(target, Operation::of<HermitianFunction>({Power, 2}), "cannot give",
                  {Real{-1} * a}, {failed, scalar(kInfoOutsideDomain)});
}

LADNN_TEST(Host, Checker, CatchesAPolarFactorThatIsNotTheNearest) {
  const Matrix a = Matrix::diagonal({3, 2, -1}), identity = Matrix::identity(3, 3);
  const auto rejected = [&](const Target& typed, bool rotation, const Matrix& src, const Matrix& u,
                            const char* fault) {
    for (const bool compute_h : {true, false}) {
      expect_rejected(typed, Operation::of<Polar>({rotation, compute_h}), fault, {src},
                      {u, u.adjoint() * src});
    }
  };
  rejected(target, false, a, identity, "definiteness");
  rejected(target, false, {{1, 1}, {0, 1}}, Matrix::identity(2, 2), "symmetry");
  rejected(target, true, a, Matrix::diagonal({1, 1, -1}), "determinant");
  rejected(target, true, a, Matrix::diagonal({1, -1, -1}), "optimality");
  const Target complex{target.device, DType::Complex64};
  // The nearest real rotation is not the nearest complex one here.
  rejected(complex, true, Matrix::diagonal({3, 3, -2}), identity, "optimality");
  rejected(complex, true, identity, std::polar(1.0L, 2 * std::acos(-1.0L) / 3) * identity,
           "optimality");
  rejected(complex, true, Matrix::diagonal({3, 2, {0, 1}}), identity, "symmetry");
  expect_rejected(target, Operation::of<Polar>(), "distance of h", {{{2, 0}}},
                  {{{1, 0}}, Matrix::diagonal({2, 1})});
}

LADNN_TEST(Host, Checker, CatchesAWrongRankAndASolutionThatIsNotTheShortest) {
  const Matrix ones(2, 2, 1), b(2, 1, 2), s{{2, 0}};
  const Operation solve = Operation::of<LeastSquares>(), invert = Operation::of<PseudoInverse>();
  expect_rejected(target, solve, "shortest", {ones, b}, {{{2}, {0}}, scalar(1), s});
  expect_rejected(target, solve, "rank has", {ones, b}, {Matrix(2, 1, 1), scalar(2), s});
  expect_rejected(target, solve, "rank has", {ones, b}, {Matrix(2, 1), scalar(0), s});
  expect_rejected(target, solve, "shortest", {ones, {{2, 2e-20}, {2, 2e-20}}}, {{{1, 0}, {1, 0}}});
  expect_rejected(target, invert, "shortest", {ones}, {{{0.5, 0.5}, {0, 0}}});
  expect_rejected(target, Operation::of<PseudoInverse>({.rcond = 0.1}), "rank has",
                  {Matrix::diagonal({1, 0.0625})}, {Matrix::diagonal({1, 16}), scalar(2)});
  expect_caught(
      target, invert, "but rank", [](const Arguments& a) { *output<int32_t>(a, 1) = 1; },
      Kind::NonFiniteFirst);
}

LADNN_TEST(Host, Checker, CatchesAWrongGeneralizedEigensystem) {
  const Operation eigh = Operation::of<GeneralizedEigh>();
  const Matrix a = Matrix::diagonal({4, 8}), b = Matrix::diagonal({4, 4}), w{{1, 2}};
  expect_rejected(target, eigh, "orthogonality", {a, b}, {w, Matrix::identity(2, 2)});
  expect_rejected(target, eigh, "residual", {a, b}, {w, {{0, 0.5}, {0.5, 0}}});
  expect_rejected(target, eigh, "real and positive", {a, b}, {w, Matrix::diagonal({0.5, -0.5})});
  expect_rejected(target, eigh, "cannot give", {a, Matrix::diagonal({4, -4})},
                  {w, Matrix::diagonal({0.5, 0.5}), kSuccess});
}

LADNN_TEST(Host, Checker, CatchesWrongInfoAndPivots) {
  const auto set_info = [](int32_t info) {
    return [info](const Arguments& a) { *output<int32_t>(a, a.outputs.size() - 1) = info; };
  };
  for (const Operation& operation : all_operations()) {
    if (!operation.has_info()) continue;
    for (const int32_t info :
         {2, kInfoNonFinite, kInfoNoConvergence, kInfoOverflow, kInfoOutsideDomain}) {
      expect_caught(target, operation, "cannot give", set_info(info));
    }
    expect_caught(target, operation, "not -1", set_info(0), Kind::NonFiniteFirst);
    expect_caught(
        target, operation, "but", [](const Arguments& a) { *output(a, 0) = 0; },
        Kind::NonFiniteFirst);
  }
  expect_caught(target, Operation::of<Solve>(), "cannot give", set_info(0), Kind::ZeroColumn);
  expect_caught(target, Operation::of<LU>(), "range of the pivots",
                [](const Arguments& a) { *output<int32_t>(a, 1) = 5; });
}

LADNN_TEST(Host, Checker, CatchesStrayWrites) {
  const Operation solve = Operation::of<Solve>();
  const auto workspace = [](const Arguments& a) { return static_cast<char*>(a.workspace.ptr); };
  expect_caught(target, solve, "outside x", [](const Arguments& a) { output(a, 0)[20] = 0; });
  expect_caught(target, solve, "outside x", [](const Arguments& a) { output(a, 0)[-1] = 0; });
  expect_caught(target, solve, "changed its input b", [](const Arguments& a) {
    negate(static_cast<float*>(const_cast<void*>(a.inputs[1].ptr)), 1);
  });
  expect_caught(
      target, solve, "past the end of the workspace",
      [&](const Arguments& a) { workspace(a)[a.workspace.size] = 0; }, Kind::Gaussian,
      kWithWorkspace);
  expect_caught(
      target, solve, "before the start of the workspace",
      [&](const Arguments& a) { workspace(a)[-1] = 0; }, Kind::Gaussian, kWithWorkspace);
}

LADNN_TEST(Host, Checker, CatchesBitsThatVary) {
  const Operation solve = Operation::of<Solve>();
  const auto nudge = [](const Arguments& a) { *output(a, 0) = std::nextafter(*output(a, 0), 0.F); };
  expect_caught(
      target, solve, "second run",
      [&](const Arguments& a) {
        if (static_cast<const unsigned char*>(a.workspace.ptr)[a.workspace.size - 1] == 0xff)
          nudge(a);
      },
      Kind::Gaussian, kWithWorkspace);
  expect_caught(target, solve, "not BATCH_INVARIANT", [&](const Arguments& a) {
    if (a.outputs[0].layout.shape[0] < 5) nudge(a);
  });
}

}  // namespace
}  // namespace ladnn::test
