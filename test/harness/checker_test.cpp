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

// Five matrices of n x n must give one failure, which mentions `fault`.
void expect_caught(const Target& target, const Operation& operation, const std::string& fault,
                   const Damage& damage, Kind kind = Kind::Gaussian, int64_t n = 4) {
  BrokenDevice device(target.device.handle().type(), damage);
  ::testing::TestPartResultArray results;
  {
    const ::testing::ScopedFakeTestPartResultReporter intercept(&results);
    AnyChecker({device, DType::Float32}, operation).set_generator(kind).exec_sized(5, n, n);
  }
  const std::string message = results.size() ? results.GetTestPartResult(0).message() : "";
  if (message.find(fault) != std::string::npos) return;
  // LADNN_TEST_ALGORITHMS may have left nothing to break.
  if (results.size() == 0 && std::getenv("LADNN_TEST_ALGORITHMS")) return;
  report_failure(operation.to_string() + ": \"" + fault + "\" was not reported; got: " + message);
}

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

LADNN_TEST(Host, Checker, CatchesWrongInfoAndPivots) {
  const auto set_info = [](int32_t info) {
    return [info](const Arguments& a) { *output<int32_t>(a, a.outputs.size() - 1) = info; };
  };
  for (const Operation& operation : all_operations()) {
    if (!operation.has_info()) continue;
    for (const int32_t info : {2, kInfoNonFinite, kInfoNoConvergence, kInfoOverflow}) {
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
