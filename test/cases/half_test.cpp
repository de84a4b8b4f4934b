// A 16-bit call gives the Float32 call's results, rounded to nearest.
#include "support/half.h"

#include <algorithm>
#include <bit>

#include "common/half.h"
#include "harness/sweep.h"
#include "harness/verdict.h"
#include "support/double_precision.h"

namespace ladnn::test {
namespace {

constexpr std::array kHalves{DType::Float16, DType::BFloat16};

template <class T, class Tensor>
auto elements(Tensor& tensor) {
  using Element = std::conditional_t<std::is_const_v<Tensor>, const T, T>;
  return std::span(reinterpret_cast<Element*>(tensor.bytes().data()),
                   tensor.bytes().size() / sizeof(T));
}

HostTensors widened(const HostTensors& tensors) {
  HostTensors wide = tensors;
  for (HostTensor& tensor : wide) {
    TensorLayout layout = tensor.layout();
    const DType half = std::exchange(layout.dtype, DType::Float32);
    if (!is_half(half)) continue;
    HostTensor copy(layout);
    std::ranges::transform(elements<uint16_t>(tensor), elements<float>(copy).begin(),
                           [&](uint16_t bits) { return decode_half(bits, half); });
    tensor = std::move(copy);
  }
  return wide;
}

// What a 16-bit call owes for the matrix whose Float32 results these are.
Item rounded(Item item, DType dtype) {
  const auto& outputs = item.operation.signature().outputs;
  bool overflows = false;
  for (size_t i = 0; i < item.out.size(); ++i) {
    if (outputs[i].element == Element::Int32) continue;
    for (Scalar& z : item.out[i].values()) {
      z = decode_half(encode_half(z.real(), dtype), dtype);
      overflows |= std::isinf(z.real()) && !outputs[i].may_be_infinite;
    }
  }
  if (!overflows) return item;
  item.info = kInfoOverflow;
  for (size_t i = 0; i < item.out.size(); ++i) {
    Real position = outputs[i].first_when_failed;
    for (Scalar& z : item.out[i].values()) {
      z = outputs[i].element == Element::Int32 ? position++ : std::nanl("");
    }
  }
  return item;
}

std::string difference(const Item& got, const Item& wanted, bool with_info) {
  if (with_info && got.info != wanted.info)
    return text("info is ", got.info, ", not ", wanted.info);
  for (size_t i = 0; i < got.out.size(); ++i) {
    for (size_t k = 0; k < got.out[i].values().size(); ++k) {
      const Real x = got.out[i].values()[k].real(), y = wanted.out[i].values()[k].real();
      if (std::isnan(y) ? std::isnan(x) : x == y && std::signbit(x) == std::signbit(y)) continue;
      return text("entry ", k, " of output ", i, " is ", x, ", not ", y);
    }
  }
  return {};
}

// Compares each algorithm's 16-bit results with its own Float32 results.
class Twins {
 public:
  using Expectation = std::function<void(const Item&, int64_t index)>;

  Twins(const Target& target, const Operation& operation)
      : device_(target.device), operation_(operation) {}

  Twins& set_options(const CallOptions& options) { return options_ = options, *this; }
  /// Limits the workspace to what two matrices need.
  Twins& set_pieces() { return pieces_ = true, *this; }
  Twins& set_expectation(Expectation expectation) {
    return expectation_ = std::move(expectation), *this;
  }

  void execl(std::span<const TensorLayout> layouts, Kind kind = Kind::Mixed) const {
    exect(Generator{kind, 0, true}.inputs(operation_, layouts));
  }

  void exect(const HostTensors& inputs) const {
    const auto opr = operation_.create(device_.handle());
    for (const AlgorithmInfo& algorithm :
         algorithms_to_test(*opr, with_outputs(*opr, layouts_of(inputs)))) {
      // Other algorithms may round a piece differently from the whole.
      if (pieces_ && device_.is_cuda() &&
          !contains(algorithm.attributes, Attribute::BATCH_INVARIANT))
        continue;
      const Context context(
          text(algorithm.name, " on ", operation_.to_string(), inputs[0].layout().to_string()));
      try {
        compare(algorithm.name == "empty" ? "" : algorithm.name, inputs);
      } catch (const std::runtime_error& error) {
        report_failure(error.what());
      }
    }
  }

 private:
  std::unique_ptr<OperatorBase> pinned(const Operation& operation, const std::string& name) const {
    auto opr = operation.create(device_.handle());
    opr->execution_policy().algorithm = name;
    return opr;
  }

  HostTensors run_narrow(const std::string& algorithm, const HostTensors& inputs) const {
    const auto opr = pinned(operation_, algorithm);
    if (pieces_) {
      std::vector<TensorLayout> two = layouts_of(inputs);
      for (TensorLayout& layout : two) layout.shape[0] = 2;
      opr->execution_policy().workspace_limit =
          opr->get_workspace_in_bytes(with_outputs(*opr, two));
    }
    CallOptions options = options_;
    options.garbage = 0x7b;
    options.null_info &= operation_.has_info();
    return GuardedCall(device_, *opr, inputs, options).run();
  }

  void compare(const std::string& algorithm, const HostTensors& inputs) const {
    const HostTensors narrow = run_narrow(algorithm, inputs), wide_inputs = widened(inputs);
    const auto run_wide = [&](const Operation& operation) {
      return GuardedCall(device_, *pinned(operation, algorithm), wide_inputs).run();
    };
    const HostTensors wide = run_wide(operation_);
    HostTensors floored;
    for (int64_t index = 0; index < batch_size(operation_, views_of(narrow)); ++index) {
      const Item got(operation_, views_of(inputs), views_of(narrow), index);
      const auto wanted = [&](const HostTensors& outputs) {
        return rounded({operation_, views_of(wide_inputs), views_of(outputs), index}, got.dtype);
      };
      std::string fault = difference(got, wanted(wide), !options_.null_info);
      // In 16 bits, a more negative eigenvalue still counts as zero.
      if (!fault.empty() && wanted(wide).info == kInfoOutsideDomain && is_semidefinite(got)) {
        HermitianFunctionParam param = operation_.param<HermitianFunction>();
        param.floor = 0;
        if (floored.empty()) floored = run_wide(Operation::of<HermitianFunction>(param));
        fault = difference(got, wanted(floored), !options_.null_info);
      }
      if (!fault.empty()) return report_failure(text("matrix ", index, ": ", fault));
      if (expectation_) expectation_(got, index);
    }
  }

  static bool is_semidefinite(const Item& item) {
    const Matrix w = eigenvalues(item.matrix());
    return w(0, 0).real() >= -std::sqrt(item.size()) * item.limits.epsilon * w.max_abs();
  }

  Device& device_;
  const Operation& operation_;
  CallOptions options_;
  bool pieces_ = false;
  Expectation expectation_;
};

// Each operator's default, and `Param`s that load or store in another way.
std::vector<Operation> operations() {
  constexpr IndexRange kSome{1, 1};
  std::vector<Operation> list = all_operations();
  list.insert(
      list.end(),
      {Operation::of<SVD>({.full_matrices = true}), Operation::of<SVD>({.compute_uv = false}),
       Operation::of<SVD>({.subset_by_index = kSome}),
       Operation::of<Eigh>({.upper = true, .subset_by_index = kSome}),
       Operation::of<Eigh>({.compute_v = false}), Operation::of<Cholesky>({.upper = true}),
       Operation::of<QR>({QR::Mode::R}), Operation::of<LUSolve>({Op::Transpose}),
       Operation::of<TriangularSolve>({.upper = true, .left = false, .unit_diagonal = true}),
       Operation::of<MatrixAdd>({.alpha = 0.3, .beta = 0, .op_a = Op::Transpose}),
       Operation::of<Polar>({.nearest_rotation = true, .left = true}),
       Operation::of<PseudoInverse>({.compute_inverse = false})});
  return list;
}

bool takes(const Operation& operation, int64_t m, int64_t n) {
  if (m == n) return true;
  if (operation.is<MatrixAdd>()) return operation.param<MatrixAdd>().op_a == Op::None;
  return operation.signature().inputs[0].axes != "nn" &&
         (m > n || !operation.is<HouseholderProduct>());
}

// The two types, odd addresses and a null `info` take turns, from another start for each operator.
class Turns {
 public:
  explicit Turns(size_t start) : turn_(start) {}
  DType dtype() const { return kHalves[turn_ % 2]; }
  CallOptions next() {
    ++turn_;
    return {.tensor_offset = turn_ / 2 % 2, .null_info = turn_ % 3 == 0};
  }

 private:
  size_t turn_;
};

void for_each_operation(const std::vector<Operation>& list,
                        const std::function<void(const Operation&, Turns&)>& check) {
  for (size_t i = 0; i < list.size(); ++i) {
    Turns turns(i);
    check(list[i], turns);
  }
}

LADNN_TEST(Float32, Half, Sizes) {
  struct Size {
    int64_t batch, m, n, r;
  };
  for_each_operation(operations(), [&](const Operation& operation, Turns& turns) {
    for (const auto [batch, m, n, r] : {Size{35, 2, 2, 1},
                                        {131, 3, 3, 3},
                                        {64, 4, 4, 1},
                                        {17, 4, 3, 2},
                                        {17, 7, 7, 1},
                                        {17, 5, 9, 5},
                                        {17, 8, 8, 8},
                                        {3, 19, 19, 2},
                                        {1, 32, 32, 1},
                                        {2, 33, 33, 3},
                                        {1, 70, 6, 1}}) {
      if (!takes(operation, m, n)) continue;
      const bool right =
          operation.is<TriangularSolve>() && !operation.param<TriangularSolve>().left;
      Twins(target, operation)
          .set_options(turns.next())
          .execl(input_layouts(operation, turns.dtype(), {batch}, m, n, right ? m : r),
                 batch < kMixedPeriod ? Kind::Gaussian : Kind::Mixed);
    }
  });
}

// More than one team takes, so that a small kernel gets widened copies.
LADNN_TEST(Float32, Half, ManyRightHandSides) {
  for_each_operation(all_operations(), [&](const Operation& operation, Turns& turns) {
    if (!(operation.signature().inputs.end() - 1)->axes.ends_with('r')) return;
    for (const int64_t r : {40, 300}) {
      Twins(target, operation)
          .set_options(turns.next())
          .execl(input_layouts(operation, turns.dtype(), {3}, 5, 5, r));
    }
  });
}

LADNN_TEST(Float32, Half, StridedAndBroadcast) {
  for_each_operation(all_operations(), [&](const Operation& operation, Turns& turns) {
    const auto check = [&](std::span<const TensorLayout> layouts) {
      Twins(target, operation).set_options(turns.next()).execl(layouts, Kind::Gaussian);
    };
    for (const int64_t n : {3, 10}) {
      for (const View view : kViews) {
        auto layouts = input_layouts(operation, turns.dtype(), {3}, n, n, 2);
        for (TensorLayout& layout : layouts) layout = with_view(layout, view);
        check(layouts);
      }
    }
    for (const int64_t n : {3, 10, 33}) {
      auto layouts = input_layouts(operation, turns.dtype(), {2, 2}, n, n, 2);
      layouts.front().stride[0] = 0;
      layouts.back().stride[1] = layouts.size() > 1 ? 0 : -layouts.back().stride[1];
      check(layouts);
    }
  });
}

// The CPU backend converts a few matrices at a time, on each thread.
LADNN_TEST(Host, Half, ManyTilesOnSeveralThreads) {
  Device pooled(target.device.handle().type());
  pooled.handle().set_parallel_for(3, [](int tasks, const std::function<void(int)>& task) {
    while (tasks-- > 0) task(tasks);
  });
  for_each_operation(all_operations(), [&](const Operation& operation, Turns& turns) {
    if (!operation.is<Eigh, LU, Solve, LeastSquares, MatrixAdd>()) return;
    for (const auto& [batch, n] : {std::pair<int64_t, int64_t>{701, 4}, {9, 40}}) {
      const CallOptions options = turns.next();
      auto layouts = input_layouts(operation, turns.dtype(), {2, batch}, n, n, 2);
      if (layouts.size() > 1) layouts[0].stride[0] = 0;
      Twins({pooled, target.dtype}, operation).set_options(options).execl(layouts);
    }
  });
}

LADNN_TEST(Float32, Half, SeveralPieces) {
  for_each_operation(all_operations(), [&](const Operation& operation, Turns& turns) {
    for (const auto& [batch, n] : {std::pair<int64_t, int64_t>{kMixedPeriod, 9}, {3, 33}}) {
      Twins(target, operation)
          .set_options(turns.next())
          .set_pieces()
          .execl(input_layouts(operation, turns.dtype(), {batch}, n, n, 2));
    }
  });
}

LADNN_TEST(Float32, Half, EmptyTensors) {
  for (const Operation& operation : operations()) {
    if (operation.subset()) continue;
    for (const DType dtype : kHalves) {
      for (const auto& [batch, m, n] : {std::array<int64_t, 3>{0, 3, 3}, {2, 0, 0}, {2, 3, 0}}) {
        if (!takes(operation, m, n)) continue;
        Twins(target, operation).execl(input_layouts(operation, dtype, {batch}, m, n, m));
      }
    }
  }
}

// Gives the middle one of three matrices these floating inputs.
void expect_info(const Target& target, const Operation& operation, DType dtype,
                 const std::vector<Matrix>& middle, int32_t info) {
  const int64_t n = middle[0].rows();
  HostTensors inputs =
      Generator{Kind::Identity}.inputs(operation, input_layouts(operation, dtype, {3}, n, n, n));
  write_matrix(inputs.front().view(), 2, 1, middle.front());
  write_matrix(inputs.back().view(), 2, 1, middle.back());
  Twins twins(target, operation);
  twins.set_options({.null_info = true}).exect(inputs);
  twins.set_options({})
      .set_expectation([&](const Item& item, int64_t index) {
        expect_equal(item.info, index == 1 ? info : kInfoSuccess);
      })
      .exect(inputs);
}

LADNN_TEST(Float32, Half, OverflowOfTheStoredType) {
  for (const int64_t n : {2, 9, 33}) {
    const auto times_identity = [&](Real value) { return value * Matrix::identity(n, n); };
    const auto expect = [&](const Operation& operation, const std::vector<Matrix>& inputs,
                            int32_t info = kInfoOverflow) {
      expect_info(target, operation, DType::Float16, inputs, info);
    };
    const Matrix large(n, n, 60000), small = times_identity(0x1p-20L);
    Matrix growing = large;
    growing(1, 0) = -60000;
    for (const Operation& operation : all_operations()) {
      if (operation.is<SVD, Eigh, QR, Householder>()) expect(operation, {large});
      if (operation.is<LU, Polar>()) expect(operation, {growing});
      if (operation.is<MatrixInverse, PseudoInverse>()) expect(operation, {small});
      if (operation.is<Solve, LUSolve, TriangularSolve, CholeskySolve, LeastSquares>()) {
        expect(operation, {small, large});
      }
    }
    expect(Operation::of<GeneralizedEigh>(), {large, small});
    expect(Operation::of<HermitianFunction>({HermitianFunction::Function::Exp}),
           {times_identity(12)});
    expect(Operation::of<LeastSquares>(), {large, large}, kInfoSuccess);
  }
  // Float32 has room for only a little more than BFloat16.
  const Matrix b{{limits_of(DType::BFloat16).huge, 0}, {0x1p119L, 0}};
  expect_info(target, Operation::of<Solve>(), DType::BFloat16, {{{1, 0}, {-1, 1}}, b},
              kInfoOverflow);
}

LADNN_TEST(Float32, Half, DeterminantMayBeInfinite) {
  const Operation det = Operation::of<Det>();
  for (const int64_t n : {2, 9, 33}) {
    Matrix a = Matrix::identity(n, n);
    a(0, 0) = 1000, a(1, 1) = -1000;
    Twins(target, det)
        .set_expectation([](const Item& item, int64_t /*index*/) {
          expect_equal(item.info, kInfoSuccess);
          expect_near(item.out[0], Matrix(1, 1, -HUGE_VALL), 0);
        })
        .exect({HostTensor({a}, DType::Float16)});
  }
}

LADNN_TEST(Float32, Half, RoundingTheInputDoesNotCostItsSquareRoot) {
  for (const DType dtype : kHalves) {
    for (const int64_t n : {3, 9, 33}) {
      Matrix a = generate_matrix(Kind::RankDeficient, Structure::PositiveDefinite, n, n, dtype, 1);
      expect_info(target, Operation::of<HermitianFunction>(), dtype, {a}, kInfoSuccess);
      a(0, 0) = -0.1L;
      expect_info(target, Operation::of<HermitianFunction>(), dtype, {a}, kInfoOutsideDomain);
    }
  }
}

// Each backend's own conversions: the mean of a number and its neighbour is a tie.
LADNN_TEST(Float32, Half, EveryValueAndEveryTiePassesThroughAnOperator) {
  for (const DType dtype : kHalves) {
    HostTensors inputs(2, HostTensor({{256, 256}, dtype}));
    for (int bits = 0; bits < 0x10000; ++bits) {
      elements<uint16_t>(inputs[0])[bits] = bits;
      elements<uint16_t>(inputs[1])[bits] = bits + 1;
    }
    Twins(target, Operation::of<MatrixAdd>({.alpha = 1, .beta = 0})).exect(inputs);
    Twins(target, Operation::of<MatrixAdd>({.alpha = 0.5, .beta = 0.5})).exect(inputs);
  }
}

LADNN_TEST(Host, Half, ConversionsFollowTheDefinition) {
  for (const auto& [bits, value] : {std::pair<uint16_t, Real>{0x3c00, 1},
                                    {0xc500, -5},
                                    {0x7bff, 65504},
                                    {0x0001, 0x1p-24L},
                                    {0x7c00, HUGE_VALL}}) {
    LADNN_EXPECT(decode_half(bits, DType::Float16) == value);
  }
  for (const DType dtype : kHalves) {
    const HalfFormat format{storage_of(dtype)};
    int64_t faults = 0;
    for (int bits = 0; bits < 0x10000; ++bits) {
      const auto value = static_cast<float>(decode_half(bits, dtype));
      if (std::isnan(value)) {
        const uint16_t back = format.narrow(format.widen(bits));
        faults += !std::isnan(format.widen(bits)) || !std::isnan(decode_half(back, dtype));
        continue;
      }
      faults += std::bit_cast<uint32_t>(format.widen(bits)) != std::bit_cast<uint32_t>(value);
      faults += format.narrow(value) != bits || encode_half(value, dtype) != bits;
      if (std::isinf(value)) continue;
      // Past the largest number, the next step is as long as the last one.
      const Real next = decode_half(bits + 1, dtype);
      const Real step = std::isinf(next) ? value - decode_half(bits - 1, dtype) : next - value;
      const auto tie = static_cast<float>(value + step / 2);
      for (const auto& [wide, wanted] : {std::pair{std::nextafter(tie, value), bits},
                                         {tie, bits + bits % 2},
                                         {std::nextafter(tie, 4 * tie), bits + 1}}) {
        faults += format.narrow(wide) != wanted || encode_half(wide, dtype) != wanted;
      }
    }
    expect_equal(faults, 0);
    expect_equal(format.narrow(std::numeric_limits<float>::max()), format.infinity());
    expect_equal(format.narrow(-std::numeric_limits<float>::denorm_min()), 0x8000);
    LADNN_EXPECT(std::isnan(format.widen(format.narrow(std::bit_cast<float>(0x7f800001U)))));
  }
}

}  // namespace
}  // namespace ladnn::test
