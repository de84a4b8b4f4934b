// Seeded random problems, for finding the slow corners that no target looks at.
#pragma once

#include "selection.h"

namespace ladnn::bench {

/// Appends `selection.draws` cells, each a copy of `base` with everything but its backend and
/// algorithm drawn at random. A seed gives the same cells on every machine.
void add_sweep(std::vector<Cell>& cells, const Selection& selection, const Cell& base);

}  // namespace ladnn::bench
