#include "workload.h"

#include "common/check.h"
#include "subjects.h"
#include "support/error_ratio.h"

namespace ladnn::bench {
namespace {

TensorLayout matrix_layout(const MatrixSource& source, int64_t count, Storage storage) {
  const int64_t rows = source.rows, cols = source.cols;
  if (storage == Storage::RowMajor) return {{count, rows, cols}, source.dtype};
  if (storage == Storage::Transposed) {
    return TensorLayout({count, cols, rows}, source.dtype).dimshuffle({0, 2, 1});
  }
  TensorLayout every_second_row({count, rows, 2 * cols}, source.dtype);
  every_second_row.shape[2] = cols;
  return every_second_row;
}

/// One position of a tensor's batch. An unused output stays as it is.
test::HostTensor download(Platform& platform, const ConstTensorND& tensor, int64_t index) {
  TensorLayout layout = tensor.layout;
  if (layout.total_nr_elems() == 0) return test::HostTensor(layout);
  const int64_t offset = layout.shape[0] == 1 ? 0 : index * layout.stride[0];
  layout.shape[0] = 1;
  test::HostTensor item(layout);
  platform.transfer(
      item.bytes().data(),
      static_cast<const std::byte*>(tensor.ptr) + offset * size_in_bytes(layout.dtype),
      item.bytes().size());
  return item;
}

// Judging a matrix takes the host far longer than computing it takes a GPU.
int64_t matrices_to_check(const Cell& cell) {
  constexpr int64_t kFewest = 2, kElements = 2048;
  return std::min(
      {cell.batch, cell.most_checked, std::max(kElements / (cell.m * cell.n), kFewest)});
}

}  // namespace

Workload::Workload(Platform& platform, const Cell& cell)
    : platform_(platform),
      cell_(cell),
      operation_(cell.subject->operation(cell)),
      opr_(operation_.create(platform.handle())) {
  opr_->execution_policy().algorithm = cell.algorithm;
  const Signature& signature = operation_.signature();
  std::vector<TensorLayout> layouts, deduced(signature.outputs.size());
  for (const MatrixSource& source : input_sources(cell)) {
    const size_t index = inputs_.size();
    add_input(source, signature.inputs[index].axes.size() == 2, index == 0 && cell.has(kBroadcast));
    layouts.push_back(inputs_.back().layout);
  }
  opr_->deduce_layout(layouts, deduced);
  for (const TensorLayout& layout : deduced) {
    outputs_.push_back({platform.allocate(layout.span().dist_byte()), layout});
    layouts.push_back(layout);
  }
  for (const TensorLayout& layout : layouts) {
    bytes_ += layout.total_nr_elems() * size_in_bytes(layout.dtype);
  }
  algorithm_ = opr_->get_algorithm_info_heuristic(layouts).name;
  workspace_.size = opr_->get_workspace_in_bytes(layouts);
  workspace_.ptr = platform.allocate(workspace_.size);
}

void Workload::add_input(const MatrixSource& source, bool is_matrix, bool is_shared) {
  const int64_t count = is_shared ? 1 : cell_.batch;
  const TensorLayout layout = is_matrix ? matrix_layout(source, count, cell_.storage)
                                        : TensorLayout({count, source.rows}, source.dtype);
  void* ptr = platform_.allocate(layout.span().dist_byte());
  platform_.generate(
      source, {ptr, count, layout.stride[0], layout.stride[1], is_matrix ? layout.stride[2] : 0});
  inputs_.emplace_back(ptr, layout);
}

void Workload::poison_outputs() const {
  for (const TensorND& output : outputs_) {
    platform_.poison(output.ptr, output.layout.span().dist_byte());
  }
}

void Workload::check_info() const {
  std::vector<int32_t> info(cell_.batch);
  platform_.transfer(info.data(), outputs_.back().ptr, info.size() * sizeof(int32_t));
  // LU has valid factors with a zero pivot.
  const bool may_be_singular = operation_.is<LU>();
  for (size_t i = 0, failures = 0; i < info.size(); ++i) {
    // With 16 bits, a few random matrices are singular or have a result beyond the range.
    if (cell_.has_16_bits() && (info[i] > 0 || info[i] == kInfoOverflow) &&
        failures++ <= info.size() / 16)
      continue;
    if (info[i] < 0 || (info[i] > 0 && !may_be_singular)) {
      fail("wrong output: info is ", info[i], " for matrix ", i);
    }
  }
}

double Workload::check() const {
  if (operation_.has_info()) check_info();
  const int64_t samples = matrices_to_check(cell_);
  double worst = 0;
  for (int64_t sample = 0; sample < samples; ++sample) {
    const int64_t index = sample * (cell_.batch - 1) / std::max<int64_t>(samples - 1, 1);
    test::HostTensors inputs, outputs;
    for (const ConstTensorND& input : inputs_) inputs.push_back(download(platform_, input, index));
    for (const TensorND& output : outputs_) outputs.push_back(download(platform_, output, index));
    const test::Item item(operation_, test::views_of(inputs), test::views_of(outputs), 0);
    if (cell_.has_16_bits() && item.info != kInfoSuccess) continue;
    const test::ErrorRatio error = test::error_ratio(item);
    if (!(error.ratio <= test::kLargestErrorRatio)) {
      fail("wrong output: ", error.measure, " has error ratio ", error.ratio, " for matrix ",
           index);
    }
    worst = std::max(worst, error.ratio);
  }
  return worst;
}

}  // namespace ladnn::bench
