// What a graph compiler does: plan a chain of operators from layouts alone into one arena, capture
// it as a CUDA graph, and replay that on new inputs. Without a GPU, the plan runs on the CPU.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#include "buffer.h"

namespace {

using namespace ladnn;

/// A tensor's place in the arena.
struct Value {
  TensorLayout layout;
  size_t offset = 0;
};

class Program {
 public:
  Value add_value(const TensorLayout& layout) {
    constexpr size_t kAlignment = 256;  // any alignment works, but this is the fastest
    const Value value{layout, value_bytes_};
    value_bytes_ += (layout.span().dist_byte() + kAlignment - 1) / kAlignment * kAlignment;
    return value;
  }

  /// Appends a step and returns its first output. No memory exists yet.
  Value add_step(std::unique_ptr<OperatorBase> opr, const std::vector<Value>& inputs) {
    if (opr->handle().type() == HandleType::CUDA) {
      opr->execution_policy().required = Attribute::CAPTURABLE;
    }
    std::vector<TensorLayout> layouts(inputs.size()), deduced(opr->get_signature().outputs.size());
    std::ranges::transform(inputs, layouts.begin(), &Value::layout);
    opr->deduce_layout(layouts, deduced);
    layouts.insert(layouts.end(), deduced.begin(), deduced.end());
    // Steps run one after another, so they share one workspace.
    workspace_bytes_ = std::max(workspace_bytes_, opr->get_workspace_in_bytes(layouts));

    Step& step = steps_.emplace_back(Step{std::move(opr), inputs});
    for (const TensorLayout& layout : deduced) step.outputs.push_back(add_value(layout));
    return step.outputs.front();
  }

  size_t arena_bytes() const { return value_bytes_ + workspace_bytes_; }

  void run(std::byte* arena) const {
    for (const Step& step : steps_) {
      std::vector<ConstTensorND> inputs(step.inputs.size());
      std::vector<TensorND> outputs(step.outputs.size());
      const auto place = [&](const Value& v) { return TensorND{arena + v.offset, v.layout}; };
      std::ranges::transform(step.inputs, inputs.begin(), place);
      std::ranges::transform(step.outputs, outputs.begin(), place);
      step.opr->exec(inputs, outputs, {arena + value_bytes_, workspace_bytes_});
    }
  }

 private:
  struct Step {
    std::unique_ptr<OperatorBase> opr;
    std::vector<Value> inputs, outputs;
  };

  std::vector<Step> steps_;
  size_t value_bytes_ = 0, workspace_bytes_ = 0;
};

/// Returns a function that runs the program: on a GPU, by launching a graph.
std::function<void()> compile([[maybe_unused]] Handle& handle, const Program& program,
                              std::byte* arena) {
#if LADNN_WITH_CUDA
  if (handle.type() == HandleType::CUDA) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    handle.set_stream(cudaStreamPerThread);
    handle.prepare();  // a capture may not allocate
    check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    program.run(arena);
    check(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    check(cudaGraphInstantiate(&executable, graph));
    check(cudaGraphDestroy(graph));
    return [owner = std::shared_ptr<CUgraphExec_st>(executable, cudaGraphExecDestroy)] {
      check(cudaGraphLaunch(owner.get(), cudaStreamPerThread));
    };
  }
#endif
  return [&program, arena] { program.run(arena); };
}

}  // namespace

int main() try {
  constexpr int64_t kBatch = 1024, kN = 8;
  auto handle = Handle::make(best_backend());

  // y = b + inverse(a) * b, with one b for the whole batch.
  Program program;
  const Value a = program.add_value({{kBatch, kN, kN}, DType::Float64});
  const Value b = program.add_value({{kN, 1}, DType::Float64});
  const Value factor = program.add_step(handle->create_operator<Cholesky>(), {a});
  const Value x = program.add_step(handle->create_operator<CholeskySolve>(), {factor, b});
  const Value y = program.add_step(handle->create_operator<MatrixAdd>(), {b, x});
  std::printf("%s: %s from an arena of %zu bytes\n", to_string(handle->type()),
              y.layout.to_string().c_str(), program.arena_bytes());

  const Buffer arena = allocate(*handle, program.arena_bytes());
  const std::function<void()> replay = compile(*handle, program, arena.get());
  for (const double shift : {2.0, 8.0}) {
    // Ones plus shift * I, times a vector of ones, is (kN + shift) times that vector.
    std::vector<double> a_data(kBatch * kN * kN, 1), b_data(kN, 1), y_data(kBatch * kN);
    for (int64_t row = 0; row < kBatch * kN; ++row) a_data[row * kN + row % kN] += shift;
    transfer(*handle, arena.get() + a.offset, a_data.data(), a_data.size() * sizeof(double));
    transfer(*handle, arena.get() + b.offset, b_data.data(), b_data.size() * sizeof(double));
    replay();
    transfer(*handle, y_data.data(), arena.get() + y.offset, y_data.size() * sizeof(double));

    const double wanted = 1 + 1 / (kN + shift);
    std::printf("shift %g: y = %.6f, wanted %.6f\n", shift, y_data.back(), wanted);
    const auto is_right = [&](double got) { return std::abs(got - wanted) < 1e-13; };
    if (!std::ranges::all_of(y_data, is_right)) return 1;
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
