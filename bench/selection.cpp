#include "selection.h"

#include <bit>

#include "common/check.h"
#include "host/table.h"
#include "subjects.h"
#include "sweep.h"
#include "targets.h"

namespace ladnn::bench {
namespace {

using Cells = std::vector<Cell>;
using Shape = Selection::Shape;

template <class T>
Cells crossed(const Cells& cells, T Cell::*field, const std::vector<T>& values) {
  Cells result;
  for (const Cell& cell : cells) {
    for (const T& value : values) result.emplace_back(cell).*field = value;
  }
  return result;
}

template <class T>
std::vector<T> or_else(const std::vector<T>& chosen, const std::vector<T>& usual) {
  return chosen.empty() ? usual : chosen;
}

template <class T>
bool admits(const std::vector<T>& filter, const T& value) {
  return filter.empty() || std::ranges::find(filter, value) != filter.end();
}

/// That of the targets: 2^24 elements once each side is rounded up to a power of two.
int64_t usual_batch(HandleType backend, Shape shape) {
  const auto padded = [](int64_t side) { return std::bit_ceil(std::max<uint64_t>(side, 4)); };
  const uint64_t elements = 1 << (backend == HandleType::CUDA ? 24 : 18);
  return std::max<int64_t>(1, static_cast<int64_t>(elements / padded(shape.m) / padded(shape.n)));
}

int64_t rhs_count(const Cell& cell, int64_t rhs, int64_t rows) {
  if (!cell.subject->has_rhs()) return 0;
  return rhs == Selection::kAsManyAsRows ? rows : rhs;
}

std::vector<int64_t> rhs_choices(const Selection& selection, const Cell& cell) {
  if (!cell.subject->has_rhs()) return {0};
  return or_else(selection.rhs, {1});
}

bool add(Cells& cells, Cell cell, Shape shape, int64_t batch, int64_t rhs) {
  cell.m = shape.m;
  cell.n = shape.n;
  cell.batch = batch;
  cell.rhs = rhs_count(cell, rhs, shape.m);
  if (!cell.subject->accepts(cell)) return false;
  cells.push_back(cell);
  return true;
}

void add_shapes(Cells& cells, const Selection& selection, const Cell& cell) {
  const std::vector<Shape> small{{4, 4}}, usual{{4, 4}, {16, 16}, {32, 32}};
  for (const int64_t rhs : rhs_choices(selection, cell)) {
    for (const Shape shape : or_else(selection.shapes, cell.host_overhead ? small : usual)) {
      const int64_t fallback = cell.host_overhead ? 1 : usual_batch(cell.backend, shape);
      for (const int64_t batch : or_else(selection.batches, {fallback})) {
        add(cells, cell, shape, batch, rhs);
      }
    }
  }
}

std::vector<Target> targets_for(const Cell& cell) {
  if (cell.backend != HandleType::CPU) return targets_of(*cell.subject);
  std::vector<Target> targets;
  for (const auto [n, batch] : cpu_target_sizes(*cell.subject)) {
    targets.push_back({.n = n, .batch = batch, .rhs = rhs_count(cell, 1, n)});
  }
  return targets;
}

void add_targets(Cells& cells, const Selection& selection, const Cell& cell) {
  for (const Target& target : targets_for(cell)) {
    const Shape shape{target.n, target.n};
    const bool rhs_admitted =
        selection.rhs.empty() || std::ranges::any_of(selection.rhs, [&](int64_t rhs) {
          return rhs_count(cell, rhs, target.n) == target.rhs;
        });
    if (rhs_admitted && admits(selection.shapes, shape) &&
        admits(selection.batches, target.batch)) {
      add(cells, cell, shape, target.batch, target.rhs);
    }
  }
}

/// The sizes above `lower` and below `upper` that are chosen; by default all up to 32, and then
/// both ends and the middle.
std::vector<Shape> shapes_between(const Selection& selection, int64_t lower, int64_t upper) {
  std::vector<Shape> usual;
  for (int64_t n = lower + 1; n < upper; ++n) {
    if (n < 32 || n == lower + 1 || n == (lower + upper) / 2 || n == upper - 1) {
      usual.push_back({n, n});
    }
  }
  std::vector<Shape> shapes = or_else(selection.shapes, usual);
  std::erase_if(shapes, [&](Shape shape) {
    const int64_t size = std::max(shape.m, shape.n);
    return size <= lower || size > upper || shape == Shape{upper, upper};
  });
  return shapes;
}

// An operator's targets open with its batched sizes in rising order; lone matrices rise likewise.
void add_cliffs(Cells& cells, const Selection& selection, const Cell& cell) {
  const bool lone = selection.batches == std::vector<int64_t>{1};
  for (const int64_t rhs : rhs_choices(selection, cell)) {
    int64_t lower = 0;
    for (const Target& target : targets_of(*cell.subject)) {
      if (target.n <= lower || lone != (target.batch == 1)) continue;
      const std::vector<Shape> shapes = shapes_between(selection, lower, target.n);
      lower = target.n;
      if (shapes.empty() || !admits(selection.batches, target.batch) ||
          !add(cells, cell, {target.n, target.n}, target.batch, rhs)) {
        continue;
      }
      Cell between = cell;
      between.larger_cell = cells.size() - 1;
      for (const Shape shape : shapes) add(cells, between, shape, target.batch, rhs);
    }
  }
}

}  // namespace

void Selection::append_cells(std::vector<Cell>& cells) const {
  Cells unsized{{.races_rivals = races_rivals && mode != Mode::Cliffs && mode != Mode::Overhead,
                 .host_overhead = mode == Mode::Overhead}};
  unsized = crossed(unsized, &Cell::backend, backends);
  if (mode == Mode::Sweep) {
    for (const Cell& cell : crossed(unsized, &Cell::algorithm, algorithms))
      add_sweep(cells, *this, cell);
    return;
  }
  unsized = crossed(unsized, &Cell::subject, subjects);
  unsized = crossed(unsized, &Cell::dtype, or_else(dtypes, {DType::Float32}));
  unsized = crossed(unsized, &Cell::variant, variants);
  unsized = crossed(unsized, &Cell::spectrum, spectra);
  unsized = crossed(unsized, &Cell::storage, storages);
  unsized = crossed(unsized, &Cell::algorithm, algorithms);

  const size_t before = cells.size();
  for (const Cell& cell : unsized) {
    if (mode == Mode::Targets) {
      add_targets(cells, *this, cell);
    } else if (mode == Mode::Cliffs) {
      add_cliffs(cells, *this, cell);
    } else {
      add_shapes(cells, *this, cell);
    }
  }
  if (cells.size() == before) {
    fail("a group selects no cell: none of its operators has that shape, variant and input");
  }
}

}  // namespace ladnn::bench
