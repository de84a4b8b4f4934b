// Bad arguments throw before any work, and name the operator, the argument and the rule.
#include "harness/checker.h"

namespace ladnn::test {
namespace {

constexpr DType kFloat = DType::Float32;

void expect_refusal(const Target& target, const Operation& operation,
                    const std::vector<TensorLayout>& inputs,
                    const std::vector<std::string>& parts) {
  expect_error([&] { with_outputs(*operation.create(target.device.handle()), inputs); }, parts);
}

LADNN_TEST(Float32, Arguments, InputLayouts) {
  const Operation eigh = Operation::of<Eigh>(), solve = Operation::of<Solve>();
  const TensorLayout a({8, 3, 3}, kFloat);
  expect_refusal(target, eigh, {{{8, 3, 4}, kFloat}},
                 {"Eigh: src must be square, got {8,3,4} Float32"});
  expect_refusal(target, eigh, {{{3}, kFloat}}, {"Eigh: src", "axes"});
  expect_refusal(target, eigh, {{{3, 3}, DType::Int32}}, {"Eigh: src", "floating"});
  expect_refusal(target, eigh, {a, a}, {"Eigh", "1 inputs"});
  expect_refusal(target, solve, {a, {{8, 4, 1}, kFloat}}, {"Solve: b", "n = 3", "{8,4,1}"});
  expect_refusal(target, solve, {a, {{7, 3, 1}, kFloat}}, {"Solve: b", "broadcast"});
  expect_refusal(target, solve, {a, {{3, 1}, DType::Float64}}, {"Solve: b must be Float32"});
  expect_refusal(target, Operation::of<LUSolve>(), {a, {{3}, kFloat}, a}, {"pivots must be Int32"});
  expect_refusal(target, Operation::of<HouseholderProduct>(), {{{2, 3}, kFloat}, {{2}, kFloat}},
                 {"m >= n"});
  expect_refusal(target, Operation::of<SVD>({.full_matrices = true}),
                 {{{int64_t{1} << 40, 1}, kFloat}}, {"SVD: u is too large"});
}

LADNN_TEST(Float32, Arguments, Params) {
  const TensorLayout a({3, 3}, kFloat);
  expect_refusal(target, Operation::of<Eigh>({.tolerance = -1}), {a}, {"Eigh: tolerance"});
  expect_refusal(target, Operation::of<SVD>({.max_sweeps = 0}), {a}, {"SVD: max_sweeps"});
  expect_refusal(target, Operation::of<QR>({static_cast<QR::Mode>(3)}), {a}, {"QR: mode"});
  expect_refusal(target, Operation::of<TriangularSolve>({.op = static_cast<Op>(7)}), {a, a},
                 {"op must be", "7"});
  expect_refusal(target, Operation::of<MatrixAdd>({.alpha = {1, 1}}), {a, a}, {"must be real"});
}

LADNN_TEST(Float32, Arguments, SpectralParams) {
  using Function = HermitianFunction::Function;
  const TensorLayout a({3, 3}, kFloat), tall({4, 3}, kFloat);
  for (const IndexRange range : {IndexRange{-1, 0}, {2, 1}, {0, 3}, {0, INT64_MAX}}) {
    const auto refused = [&]<class Opr>(std::type_identity<Opr>, std::vector<TensorLayout> inputs) {
      expect_error(
          [&] {
            const auto opr = target.device.handle().create_operator<Opr>();
            opr->param().subset_by_index = range;
            with_outputs(*opr, inputs);
          },
          {std::string(Opr::kName) + ": ", "subset_by_index"});
    };
    refused(std::type_identity<Eigh>{}, {a});
    refused(std::type_identity<SVD>{}, {tall});
    refused(std::type_identity<GeneralizedEigh>{}, {a, a});
  }
  expect_refusal(target, Operation::of<SVD>({.full_matrices = true, .subset_by_index = {{0, 0}}}),
                 {a}, {"SVD: full_matrices"});
  expect_refusal(target, Operation::of<HermitianFunction>({static_cast<Function>(4)}), {a},
                 {"HermitianFunction: function", "4"});
  for (const double bad : {std::nan(""), HUGE_VAL, -1e39}) {
    expect_refusal(target, Operation::of<HermitianFunction>({Function::Power, bad}), {a},
                   {"exponent must be finite in Float32"});
    expect_refusal(target, Operation::of<HermitianFunction>({.floor = bad}), {a},
                   {"floor must be finite in Float32"});
    expect_refusal(target, Operation::of<LeastSquares>({bad}), {a, a}, {"LeastSquares: rcond"});
    expect_refusal(target, Operation::of<PseudoInverse>({bad}), {a}, {"PseudoInverse: rcond"});
  }
  expect_refusal(target, Operation::of<HermitianFunction>({.floor = 1e-50}), {a},
                 {"floor must be 0 or a normal number in Float32"});
  expect_refusal(target, Operation::of<Polar>({.nearest_rotation = true}), {tall},
                 {"Polar: src must be square"});
  expect_refusal(target, Operation::of<LeastSquares>(), {tall, a}, {"LeastSquares: b", "m = 4"});
  expect_refusal(target, Operation::of<GeneralizedEigh>(), {a, {{4, 4}, kFloat}},
                 {"GeneralizedEigh: b", "n = 3"});
  expect_refusal(target, Operation::of<Solve>(),
                 {{{3, 3}, DType::Float16}, {{3, 3}, DType::BFloat16}},
                 {"Solve: b must be Float16"});
}

// Spoils a valid call in one way at a time; none may write anything.
LADNN_TEST(Float32, Arguments, TensorsOfEveryOperator) {
  for (const Operation& operation : all_operations()) {
    const auto opr = operation.create(target.device.handle());
    const HostTensors inputs =
        Generator{}.inputs(operation, input_layouts(operation, kFloat, {2}, 3, 3, 2));
    const GuardedCall call(target.device, *opr, inputs);
    call.upload();
    const HostTensors before = call.download();
    const auto refused = [&](const std::function<void(Arguments&)>& spoil,
                             const std::string& rule) {
      Arguments arguments = call.arguments();
      spoil(arguments);
      expect_error([&] { target.device.exec(*opr, arguments); },
                   {std::string(operation.name()) + ": ", rule});
    };
    const std::string in(operation.signature().inputs[0].name),
        out(operation.signature().outputs[0].name);
    refused([](Arguments& a) { a.inputs[0].ptr = nullptr; }, in + " must not be null");
    refused([](Arguments& a) { a.outputs[0].ptr = nullptr; }, out + " must not be null");
    refused([](Arguments& a) { a.outputs[0].ptr = static_cast<char*>(a.outputs[0].ptr) + 1; },
            "aligned");
    refused([](Arguments& a) { ++a.outputs[0].layout.shape[0]; }, out + " must be contiguous");
    refused([](Arguments& a) { a.outputs[0].layout.stride[0] *= 2; }, out + " must be contiguous");
    refused([](Arguments& a) { a.outputs[0].layout.dtype = DType::Float64; }, "Float64");
    refused([](Arguments& a) { a.outputs.pop_back(); }, "outputs");
    refused([](Arguments& a) { a.inputs[0].ptr = a.outputs[0].ptr; }, "must not overlap " + in);
    if (operation.has_info()) {
      refused([](Arguments& a) { a.outputs.back().ptr = a.outputs[0].ptr; },
              "must not overlap " + out);
    }
    if (call.arguments().workspace.size > 0) {
      refused([](Arguments& a) { --a.workspace.size; }, "workspace must have at least");
      refused([](Arguments& a) { a.workspace.ptr = nullptr; }, "workspace must not be null");
      refused([](Arguments& a) { a.workspace.ptr = a.outputs[0].ptr; },
              "workspace must not overlap");
    }
    LADNN_EXPECT(same_bits(call.download(), before));
  }
}

LADNN_TEST(Host, Arguments, OutputMayLieInAGapOfAStridedInput) {
  std::array<float, 6> memory{1, 2, 0, 0, 3, 4};
  const auto add = target.device.handle().create_operator<MatrixAdd>();
  const TensorLayout strided({2, 1}, {4, 1}, kFloat), dst({2, 1}, kFloat);
  add->exec({&memory[0], strided}, {&memory[1], strided}, {&memory[2], dst}, {});
  LADNN_EXPECT(memory[2] == 3 && memory[3] == 7);
  expect_error(
      [&] {
        add->exec({&memory[0], strided}, {&memory[1], strided}, {&memory[3], dst}, {});
      },
      {"dst must not overlap a"});
}

LADNN_TEST(Float32, Arguments, DeviceOrdinal) {
  const HandleType type = target.device.handle().type();
  LADNN_EXPECT(Handle::make(type, 0)->type() == type);
  expect_error([&] { Handle::make(type, 4096); }, {"Handle: device", "4096"});
  expect_error([&] { Handle::make(type, -2); }, {"Handle: device", "-2"});
}

}  // namespace
}  // namespace ladnn::test
