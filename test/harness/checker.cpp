#include "harness/checker.h"

#include <algorithm>
#include <cstdlib>

#include "harness/verdict.h"

namespace ladnn::test {
namespace {

constexpr int64_t kLargestOwnSize = 32;

int64_t longer_side(const TensorLayout& layout) {
  return std::max(layout.shape[layout.ndim - 1], layout.shape[layout.ndim - 2]);
}

std::string describe(std::string_view operation, std::span<const TensorLayout> inputs) {
  std::string description(operation);
  for (const TensorLayout& layout : inputs) description += " " + layout.to_string();
  return description;
}

bool is_selected(const std::string& algorithm) {
  const char* names = std::getenv("LADNN_TEST_ALGORITHMS");
  return !names || text(",", names, ",").find("," + algorithm + ",") != std::string::npos;
}

// Entries [first, first + count) of the outermost axis.
HostTensor slice(const HostTensor& tensor, int64_t first, int64_t count) {
  TensorLayout layout = tensor.layout();
  layout.shape[0] = count;
  HostTensor part(layout);
  const auto step = layout.stride[0] * static_cast<int64_t>(size_in_bytes(layout.dtype));
  const auto* origin = static_cast<const unsigned char*>(tensor.view().ptr) + first * step;
  std::copy_n(origin + layout.span().low_byte, part.bytes().size(), part.bytes().data());
  return part;
}

void require(bool condition, const std::string& fault) {
  if (!condition) throw std::runtime_error(fault);
}

void check_default_attributes(const AlgorithmInfo& chosen, int64_t side, bool cuda) {
  const bool small = side <= kLargestOwnSize;
  require(!small || contains(chosen.attributes, Attribute::BATCH_INVARIANT),
          "the default algorithm is not BATCH_INVARIANT");
  require(!cuda || contains(chosen.attributes, Attribute::CAPTURABLE),
          "the default algorithm is not CAPTURABLE");
}

// The largest of a few errors is mostly luck. So it is for a determinant, for a lone set of values,
// and where one singular value or eigenvalue governs the result.
bool has_steady_ratio(const Operation& operation) {
  if (operation.is<HermitianFunction>()) {
    const auto& param = operation.param<HermitianFunction>();
    return param.function == HermitianFunction::Function::Sqrt && !param.floor;
  }
  return !operation.is<Det, SlogDet, LeastSquares, PseudoInverse>() && !operation.subset() &&
         std::ranges::all_of(operation.signature().outputs, &Argument::used);
}

}  // namespace

std::vector<AlgorithmInfo> algorithms_to_test(const OperatorBase& opr,
                                              std::span<const TensorLayout> layouts) {
  const Signature signature = opr.get_signature();
  const std::string problem = describe(signature.name, layouts.first(signature.inputs.size()));
  std::vector<AlgorithmInfo> list = opr.get_all_algorithms_info(layouts);
  // Only cuSOLVER has an LU of more rows.
  constexpr int64_t kMostEmulatedRows = 1024;
  const bool needs_vendor = gpu::is_emulated() && signature.name == LU::kName &&
                            longer_side(layouts[0]) > kMostEmulatedRows;
  if (list.empty() && !needs_vendor) {
    report_failure("no algorithm takes " + problem);
  }
  std::erase_if(list, [](const AlgorithmInfo& each) { return !is_selected(each.name); });
  note_problem(problem, !list.empty());
  return list;
}

bool same_bits(const HostTensors& a, const HostTensors& b) {
  return std::ranges::equal(a, b, [](const HostTensor& x, const HostTensor& y) {
    return std::ranges::equal(x.bytes(), y.bytes());
  });
}

// The checks of one algorithm on one problem. The first fault throws.
class AnyChecker::Trial {
 public:
  Trial(const AnyChecker& checker, const OperatorBase& opr, const AlgorithmInfo& algorithm,
        const HostTensors& inputs)
      : checker_(checker),
        operation_(checker.operation_),
        opr_(opr),
        algorithm_(algorithm),
        inputs_(inputs),
        // Unlike NaN, these bytes cannot pass for the output of a failed matrix.
        outputs_(GuardedCall(checker.device_, opr, inputs, {.garbage = 0x7b}).run()) {
    require(opr.get_workspace_in_bytes(with_outputs(opr, layouts_of(inputs))) ==
                algorithm.workspace_in_bytes,
            "the workspace size differs from the one in the list of algorithms");
  }

  Outcome outcome() const { return {operation_, algorithm_, inputs_, outputs_}; }

  /// Returns the worst error ratio.
  double check_matrices(const HostTensors& reference, std::optional<Kind> kind) const {
    // Empty inputs have fixed outputs, which their own tests spell out.
    if (algorithm_.name == "empty") return 0;
    const int64_t batch = batch_size(operation_, views_of(outputs_));
    const int64_t count = std::min(batch, checker_.sample_);
    double worst = 0;
    std::string faults;
    for (int64_t i = 0, failed = 0; i < count && failed < kMostFaults; ++i) {
      const int64_t index = count > 1 ? i * (batch - 1) / (count - 1) : 0;
      const std::string fault = check_matrix(index, reference, worst);
      if (fault.empty()) continue;
      const bool known = kind && batch_size(inputs_[0].layout(), 2) == batch;
      faults += text("\n  matrix ", index,
                     known ? text(" (", to_string(kind_at(*kind, index)), ")") : "", ": ", fault);
      ++failed;
    }
    require(faults.empty(), faults);
    return worst;
  }

  void check_repeats() const {
    GuardedCall call(checker_.device_, opr_, inputs_, {.workspace_offset = 200});
    if (checker_.device_.is_cuda() && contains(algorithm_.attributes, Attribute::CAPTURABLE)) {
      require(same_bits(call.run_as_graph(), outputs_),
              "a second run, as a graph, gives other bits");
    } else {
      require(same_bits(call.run(), outputs_), "a second run gives other bits");
    }
  }

  /// With a null `info`, and where the algorithm promises the same bits, on a part of the batch.
  void check_third_run() const {
    HostTensors inputs = inputs_, wanted = outputs_;
    const bool invariant = contains(algorithm_.attributes, Attribute::BATCH_INVARIANT);
    if (invariant) cut_batch(inputs, wanted);
    const CallOptions options{.garbage = 0x01,
                              .workspace_offset = 0,
                              .tensor_offset = invariant ? 1U : 0U,
                              .null_info = operation_.has_info()};
    HostTensors got = GuardedCall(checker_.device_, opr_, inputs, options).run();
    if (options.null_info) got.pop_back(), wanted.pop_back();
    require(same_bits(got, wanted),
            invariant ? "it is not BATCH_INVARIANT: the batch's last third gives other bits alone, "
                        "one element off alignment and with a null info"
                      : "a null info gives other bits");
  }

 private:
  static constexpr int kMostFaults = 4;

  std::string check_matrix(int64_t index, const HostTensors& reference, double& worst) const {
    const Item item = outcome().item(index);
    if (std::string fault = check_info(item); !fault.empty() || !has_result(item)) return fault;
    const ErrorRatio error = error_ratio(item);
    if (error.ratio > kLargestErrorRatio) return text(error.measure, " has ratio ", error.ratio);
    worst = std::max(worst, error.ratio);
    // A singular matrix is factored again, in LAPACK's way.
    const bool by_cublas = algorithm_.name == "getrfBatched" && item.info == kInfoSuccess;
    const PivotSize size = by_cublas ? modulus : pivot_size;
    if (std::string fault = check_form(item, size); !fault.empty() || reference.empty())
      return fault;
    return check_against(item, {operation_, views_of(inputs_), views_of(reference), index}, size);
  }

  void cut_batch(HostTensors& inputs, HostTensors& outputs) const {
    const Signature& signature = operation_.signature();
    const auto batch_ndim = [](const HostTensor& tensor, const Argument& argument) {
      return tensor.layout().ndim - static_cast<int>(argument.axes.size());
    };
    const int ndim = batch_ndim(outputs.back(), signature.outputs[outputs.size() - 1]);
    const int64_t length = outputs.back().layout().shape[0];
    if (ndim == 0 || length < 2) return;
    const int64_t count = (length + 2) / 3, first = length - count;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (batch_ndim(inputs[i], signature.inputs[i]) == ndim && inputs[i].layout().shape[0] > 1) {
        inputs[i] = slice(inputs[i], first, count);
      }
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (signature.outputs[i].used) outputs[i] = slice(outputs[i], first, count);
    }
  }

  const AnyChecker& checker_;
  const Operation& operation_;
  const OperatorBase& opr_;
  const AlgorithmInfo& algorithm_;
  const HostTensors& inputs_;
  HostTensors outputs_;
};

DType AnyChecker::dtype_of(size_t input) const {
  return operation_.signature().inputs[input].element == Element::Int32 ? DType::Int32 : dtype_;
}

AnyChecker& AnyChecker::execs(const std::vector<std::vector<int64_t>>& shapes) {
  std::vector<TensorLayout> layouts(shapes.size());
  for (size_t i = 0; i < shapes.size(); ++i) layouts[i] = {shapes[i], dtype_of(i)};
  return execl(layouts);
}

AnyChecker& AnyChecker::execl(std::span<const TensorLayout> layouts) {
  // The seed depends on the problem alone, so a failure repeats under any filter.
  const Generator generator{kind_, static_cast<uint64_t>(layouts[0].total_nr_elems()), true};
  check(generator.inputs(operation_, layouts), kind_);
  return *this;
}

AnyChecker& AnyChecker::exec_sized(int64_t batch, int64_t m, int64_t n, int64_t r) {
  return execl(input_layouts(operation_, dtype_, {batch}, m, n, r));
}

AnyChecker& AnyChecker::exect(const HostTensors& inputs) {
  check(inputs, std::nullopt);
  return *this;
}

AnyChecker& AnyChecker::execm(const std::vector<Matrix>& inputs) {
  HostTensors tensors;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto rank = static_cast<int>(operation_.signature().inputs[i].axes.size());
    tensors.emplace_back(std::vector{inputs[i]}, dtype_of(i), rank);
  }
  return exect(tensors);
}

void AnyChecker::check(const HostTensors& inputs, std::optional<Kind> kind) const {
  const auto opr = operation_.create(device_.handle());
  opr->execution_policy().workspace_limit = workspace_limit_;
  const std::vector<TensorLayout> layouts = with_outputs(*opr, layouts_of(inputs));
  const std::vector<AlgorithmInfo> algorithms = algorithms_to_test(*opr, layouts);
  if (algorithms.empty()) return;
  const std::string chosen = opr->get_algorithm_info_heuristic(layouts).name;

  HostTensors reference;
  if (!single_run_) {
    Device& naive = Device::shared(HandleType::NAIVE);
    reference = GuardedCall(naive, *operation_.create(naive.handle()), inputs).run();
  }
  const int64_t side = longer_side(layouts[0]), batch = batch_size(layouts[0], 2);
  const bool races_lapack =
      kind == Kind::Gaussian && side >= 64 && !single_run_ && has_steady_ratio(operation_);

  for (const AlgorithmInfo& algorithm : algorithms) {
    const bool takes_whole_batch = batch > 1 && algorithm.name.ends_with("Batched");
    const bool wanted = others_ ? std::ranges::count(*others_, algorithm.name) > 0
                                : !single_run_ || takes_whole_batch;
    if (algorithm.name != chosen && !wanted) continue;
    opr->execution_policy().algorithm = algorithm.name;
    const Context context(
        text(algorithm.name, " on ", describe(operation_.to_string(), layouts_of(inputs))));
    try {
      const Trial trial(*this, *opr, algorithm, inputs);
      const double worst = trial.check_matrices(reference, kind);
      if (expectation_) expectation_(trial.outcome());
      if (single_run_) continue;
      trial.check_repeats();
      trial.check_third_run();
      if (algorithm.name != chosen) continue;
      check_default_attributes(algorithm, side, device_.is_cuda());
      if (!races_lapack) continue;
      const double lapack =
          worst_error_ratio(operation_, views_of(inputs), views_of(reference), sample_).ratio;
      require(worst <= 10 * lapack,
              text("its ratio, ", worst, ", is over 10 times LAPACK's ", lapack));
    } catch (const std::runtime_error& error) {
      report_failure(error.what());
    }
  }
}

}  // namespace ladnn::test
