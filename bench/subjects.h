// The operators that can be timed, and the inputs that each needs.
#pragma once

#include <span>
#include <vector>

#include "cell.h"
#include "support/operation.h"

namespace ladnn::bench {

/// What follows the first input.
enum class Operands { None, Rhs, PivotsAndRhs, Tau, TauAndRhs, Addend, Metric };
enum class Shapes { Square, NotWide, Any };

struct Subject {
  std::string_view name;
  test::Operation (*operation)(const Cell& cell);
  Structure structure = Structure::General;
  Shapes shapes = Shapes::Square;
  Operands operands = Operands::None;
  unsigned variants = 0;
  bool takes_rank_deficient = false;

  bool has_rhs() const {
    return operands == Operands::Rhs || operands == Operands::PivotsAndRhs ||
           operands == Operands::TauAndRhs;
  }
  /// Whether the cell's shape, variant and spectrum mean anything for this operator.
  bool accepts(const Cell& cell) const;
};

std::span<const Subject> subjects();
/// Throws if there is none of that name.
const Subject& find_subject(std::string_view name);

Op op_of(const Cell& cell);
/// One source for each input of the cell's operator.
std::vector<MatrixSource> input_sources(const Cell& cell);

}  // namespace ladnn::bench
