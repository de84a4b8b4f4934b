// A cell's operator with its tensors, ready to run and to check.
#pragma once

#include "platform.h"
#include "support/operation.h"

namespace ladnn::bench {

class Workload {
 public:
  Workload(Platform& platform, const Cell& cell);

  void run() const { opr_->exec(inputs_, outputs_, workspace_); }
  void poison_outputs() const;
  /// Reads every `info`, and gives the worst error ratio of matrices spread over the batch. Throws
  /// if an output is wrong.
  double check() const;

  const std::string& algorithm() const { return algorithm_; }
  /// Of the inputs and outputs together.
  size_t bytes() const { return bytes_; }

 private:
  void add_input(const MatrixSource& source, bool is_matrix, bool is_shared);
  void check_info() const;

  Platform& platform_;
  const Cell& cell_;
  test::Operation operation_;
  std::unique_ptr<OperatorBase> opr_;
  std::vector<ConstTensorND> inputs_;
  std::vector<TensorND> outputs_;
  Workspace workspace_;
  std::string algorithm_;
  size_t bytes_ = 0;
};

}  // namespace ladnn::bench
