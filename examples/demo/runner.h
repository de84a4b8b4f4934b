// Runs an operator on the best backend and on the naive one, and prints a line about it.
#pragma once

#include "support/host_tensor.h"
#include "support/operation.h"

class Runner {
 public:
  /// Prints the table's heading.
  Runner();

  /// Takes and gives tensors in host memory. Throws if an error ratio breaks the library's bound.
  ladnn::test::HostTensors run(const ladnn::test::Operation& operation,
                               const std::vector<ladnn::ConstTensorND>& inputs) const;

 private:
  std::unique_ptr<ladnn::Handle> best_, naive_;
};
