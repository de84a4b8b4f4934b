#include "runner.h"

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "../buffer.h"
#include "support/error_ratio.h"

using namespace ladnn;

namespace {

struct Execution {
  test::HostTensors outputs;
  std::string algorithm;
  double microseconds = 0;
};

/// The median time by the wall clock, after a run that warms up.
double time_of(const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  work();
  std::vector<std::chrono::duration<double, std::micro>> times;
  for (const auto end = Clock::now() + std::chrono::milliseconds(10);
       times.empty() || Clock::now() < end;) {
    const auto start = Clock::now();
    work();
    times.emplace_back(Clock::now() - start);
  }
  std::ranges::sort(times);
  return times[times.size() / 2].count();
}

Execution execute(Handle& handle, const test::Operation& operation,
                  std::vector<ConstTensorND> inputs) {
  const std::unique_ptr<OperatorBase> opr = operation.create(handle);
  std::vector<Buffer> buffers;
  const auto take = [&](size_t size) { return buffers.emplace_back(allocate(handle, size)).get(); };

  std::vector<TensorLayout> layouts, deduced(operation.signature().outputs.size());
  for (ConstTensorND& input : inputs) {
    void* copy = take(input.layout.span().dist_byte());
    transfer(handle, copy, input.ptr, input.layout.span().dist_byte());
    input.ptr = copy;
    layouts.push_back(input.layout);
  }
  opr->deduce_layout(layouts, deduced);
  std::vector<TensorND> outputs;
  for (const TensorLayout& layout : deduced) {
    outputs.push_back({take(layout.span().dist_byte()), layout});
    layouts.push_back(layout);
  }
  const size_t bytes = opr->get_workspace_in_bytes(layouts);
  const Workspace workspace{take(bytes), bytes};

  Execution result{.algorithm = opr->get_algorithm_info_heuristic(layouts).name};
  result.microseconds = time_of([&] {
    opr->exec(inputs, outputs, workspace);
    finish(handle);
  });
  for (const TensorND& output : outputs) {
    const std::span host = result.outputs.emplace_back(output.layout).bytes();
    transfer(handle, host.data(), output.ptr, host.size());
  }
  return result;
}

}  // namespace

Runner::Runner() : best_(Handle::make(best_backend())), naive_(Handle::make(HandleType::NAIVE)) {
  std::printf("Backend: %s\n\n%-16s %-12s %12s %12s %18s %10s\n", to_string(best_->type()),
              "operator", "algorithm", "time (us)", "over naive", "worst error ratio", "info != 0");
}

test::HostTensors Runner::run(const test::Operation& operation,
                              const std::vector<ConstTensorND>& inputs) const {
  Execution best = execute(*best_, operation, inputs);
  const double naive_microseconds = execute(*naive_, operation, inputs).microseconds;

  const std::vector<ConstTensorND> outputs = test::views_of(best.outputs);
  double worst = 0;
  int failures = 0;
  for (int64_t i = 0; i < test::batch_size(operation, outputs); ++i) {
    const test::Item item(operation, inputs, outputs, i);
    if (item.info == kInfoSuccess) worst = std::max(worst, test::error_ratio(item).ratio);
    failures += item.info != kInfoSuccess;
  }
  std::printf("%-16s %-12s %12.1f %11.1fx %18.2f %10d\n", std::string(operation.name()).c_str(),
              best.algorithm.c_str(), best.microseconds, naive_microseconds / best.microseconds,
              worst, failures);
  if (worst > test::kLargestErrorRatio) throw std::runtime_error("the error ratio is too large");
  return std::move(best.outputs);
}
