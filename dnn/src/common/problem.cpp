#include "common/problem.h"

namespace ladnn {

void Problem::collapse_batch() {
  const Batch whole = batch();
  int kept = 0;
  for (int axis = 0; axis < whole.ndim; ++axis) {
    const int64_t size = whole.shape[axis];
    if (size == 1) continue;
    const bool merges =
        kept > 0 && std::all_of(operands.begin(), operands.end(), [&](auto& each) {
          const Batch& own = each.matrices.batch;
          return own.stride[kept - 1] - own.stride[axis] == own.stride[axis] * (size - 1);
        });
    if (!merges) ++kept;
    for (Operand& operand : operands) {
      Batch& own = operand.matrices.batch;
      own.shape[kept - 1] = merges ? own.shape[kept - 1] * size : size;
      own.stride[kept - 1] = own.stride[axis];
    }
  }
  for (Operand& operand : operands) operand.matrices.batch.ndim = std::max(kept, 1);
}

Problem Problem::piece(int64_t first, int64_t limit) const {
  const Batch& whole = batch();
  int cut = whole.ndim - 1;
  int64_t inner = 1;
  while (cut > 0 && inner * whole.shape[cut] <= limit) inner *= whole.shape[cut--];
  const int64_t left = whole.shape[cut] - first / inner % whole.shape[cut];

  Problem result = *this;
  for (Operand& operand : result.operands) {
    Matrices<void>& matrices = operand.matrices;
    if (matrices.data) {
      const auto bytes = matrices.batch.offset(first) * static_cast<int64_t>(operand.element_size);
      matrices.data = static_cast<char*>(matrices.data) + bytes;
    }
    std::fill_n(matrices.batch.shape, cut, 1);
    matrices.batch.shape[cut] = std::min(limit / inner, left);
  }
  result.collapse_batch();
  return result;
}

}  // namespace ladnn
