#include "cpu/halves.h"

#include "common/backend.h"
#include "cpu/crossovers.h"
#include "cpu/kernel.h"

namespace ladnn::cpu {
namespace {

struct Converter {
  void (*widen)(Storage, const uint16_t*, int64_t, float*);
  bool (*narrow)(Storage, const float*, int64_t, uint16_t*);
};

template <class Isa, class... Others>
Converter best_converter(IsaList<Isa, Others...> /*sets*/) {
  if constexpr (sizeof...(Others) > 0) {
    if (!Isa::is_supported()) return best_converter(IsaList<Others...>{});
  }
  return {Conversions<Isa>::widen, Conversions<Isa>::narrow};
}

bool is_half(const Operand& operand) { return operand.matrices.storage != Storage::Native; }

// Packed columns are widened as they lie.
bool stays_by_columns(const Matrices<void>& view) {
  return view.is_packed() && view.col_stride != 1;
}

}  // namespace

void widen_range(const Matrices<const uint16_t>& src, int64_t first, int64_t count, float* dst) {
  const auto widen = best_converter(InstructionSets{}).widen;
  if (src.is_packed() && src.col_stride == 1) {
    return widen(src.storage, src.at(first), count * src.rows * src.cols, dst);
  }
  const HalfFormat format{src.storage};
  for (int64_t index = first; index < first + count; ++index) {
    const uint16_t* row = src.at(index);
    for (int64_t i = 0; i < src.rows; ++i, row += src.row_stride, dst += src.cols) {
      if (src.col_stride == 1) {
        widen(src.storage, row, src.cols, dst);
      } else {
        for (int64_t j = 0; j < src.cols; ++j) dst[j] = format.widen(row[j * src.col_stride]);
      }
    }
  }
}

void narrow_range(Backend& backend, const float* const* wide, const HalfResults& results,
                  int64_t first, int64_t count, int32_t* info) {
  const auto narrow = best_converter(InstructionSets{}).narrow;
  HalfResults own = results;
  bool overflows = false;
  for (int i = 0; i < HalfResults::kCount; ++i) {
    HalfResults::Output& output = own.outputs[i];
    output.data =
        static_cast<uint16_t*>(output.data) + first * output.size * (output.is_integer ? 2 : 1);
    if (!wide[i]) continue;
    const bool infinite = narrow(own.format.storage, wide[i], count * output.size,
                                 static_cast<uint16_t*>(output.data));
    overflows |= infinite && !output.may_be_infinite;
  }
  // The plain loop finds the matrices at fault.
  if (overflows) backend.Backend::narrow(wide, own, count, info);
}

bool WidenedTile::suits(const Problem& problem) {
  const Operand* inputs = problem.operands.begin();
  return std::all_of(inputs, inputs + problem.nr_inputs, is_half) &&
         (problem.nr_inputs == 1 || problem.max_side() <= crossovers::kLargestUnrolledSide);
}

WidenedTile::WidenedTile(const Problem& narrow, int64_t grain, WorkspaceBundle& bundle)
    : narrow_(narrow), wide_(narrow), results_(HalfResults::of(narrow)) {
  int64_t numbers = 0;
  for (const Operand& operand : narrow.operands) {
    numbers += std::min(operand.matrices.rows * operand.matrices.cols, crossovers::kNumbersInTile);
  }
  const int64_t grains = std::max<int64_t>(crossovers::kNumbersInTile / (grain * numbers), 1);
  const Batch batch{1, {std::min(grain * grains, narrow.batch_size())}};
  for (Operand& operand : wide_.operands) {
    Matrices<void>& view = operand.matrices;
    if (is_half(operand)) {
      float* data = bundle.take<float>(batch.size(), view.rows, view.cols);
      operand = stays_by_columns(view)
                    ? Matrices<float>::column_major(data, view.rows, view.cols, batch)
                    : Matrices<float>::row_major(data, view.rows, view.cols, batch);
    } else {
      view.batch = batch.packed(view.rows * view.cols);
    }
  }
  (wide_.operands.end() - 1)->matrices.data = bundle.take<int32_t>(batch.size());
}

void WidenedTile::load(int64_t first, int64_t count) {
  for (size_t i = 0; i < narrow_.operands.size(); ++i) {
    const Matrices<void>& given = narrow_.operands[i].matrices;
    void*& twin = wide_.operands[i].matrices.data;
    if (!given.data) continue;
    if (i < narrow_.nr_inputs) {
      const auto src = given.as<const uint16_t>();
      widen_range(stays_by_columns(given) ? src.transposed() : src, first, count,
                  static_cast<float*>(twin));
    } else if (!is_half(narrow_.operands[i])) {
      twin = given.as<int32_t>().at(first);
    }
  }
}

void WidenedTile::store(int64_t first, int64_t count) const {
  const float* wide[HalfResults::kCount] = {};
  for (int i = 0; i < HalfResults::kCount; ++i) {
    const HalfResults::Output& output = results_.outputs[i];
    if (output.size && !output.is_integer) wide[i] = wide_.output<float>(i).data;
  }
  narrow_range(*narrow_.backend, wide, results_, first, count, wide_.info());
}

}  // namespace ladnn::cpu
