// A checked call, in the form that algorithms receive.
#pragma once

#include <algorithm>

#include "common/matrices.h"

namespace ladnn {

class Backend;

/// An argument whose type is known at run time.
struct Operand {
  Matrices<void> matrices;
  size_t element_size = 0;

  Operand() = default;
  Operand(const Matrices<void>& matrices, size_t element_size)
      : matrices(matrices), element_size(element_size) {}
  template <class T>
  Operand(const Matrices<T>& m)
      : matrices{const_cast<std::remove_const_t<T>*>(m.data),
                 m.rows,
                 m.cols,
                 m.row_stride,
                 m.col_stride,
                 m.conjugate,
                 m.storage,
                 m.batch},
        element_size(sizeof(T)) {}
};

/// An algorithm never sees an empty batch, or an empty input that `Argument::empties_call`.
/// Outputs are contiguous and row-major.
struct Problem {
  static constexpr size_t kMaxOperands = 6;
  using Operands = InlineList<Operand, kMaxOperands>;

  Backend* backend = nullptr;
  std::string_view name;
  const void* raw_param = nullptr;
  /// The computing type.
  DType dtype = DType::Float32;
  /// The policy's limit, which nested calls inherit.
  size_t workspace_limit = SIZE_MAX;
  size_t nr_inputs = 0;
  Operands operands = {};
  /// The caller's, even once the operands have been widened.
  Storage storage = Storage::Native;
  /// Null in a nested call.
  const Signature* signature = nullptr;

  template <class Opr>
  const typename Opr::Param& param() const {
    return *static_cast<const typename Opr::Param*>(raw_param);
  }
  template <class T = void>
  Matrices<const T> input(size_t i) const {
    return operands[i].matrices.as<const T>();
  }
  template <class T = void>
  Matrices<T> output(size_t i) const {
    return operands[nr_inputs + i].matrices.as<T>();
  }
  /// The last output: one value for each matrix, in order. May be null.
  int32_t* info() const { return static_cast<int32_t*>((operands.end() - 1)->matrices.data); }

  const Batch& batch() const { return (operands.end() - 1)->matrices.batch; }
  int64_t batch_size() const { return batch().size(); }
  /// The sizes of the first input.
  int64_t rows() const { return operands[0].matrices.rows; }
  int64_t cols() const { return operands[0].matrices.cols; }
  int64_t max_side() const { return std::max(rows(), cols()); }
  int64_t min_side() const { return std::min(rows(), cols()); }

  /// Drops batch axes of size 1 and merges neighbours that every operand walks evenly.
  void collapse_batch();
  /// The longest run of at most `limit` matrices from `first` that is itself a strided batch.
  /// `first` is 0 or the end of an earlier piece of the same limit.
  Problem piece(int64_t first, int64_t limit) const;
};

}  // namespace ladnn
