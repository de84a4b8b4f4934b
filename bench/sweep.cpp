#include "sweep.h"

#include <cmath>

#include "subjects.h"
#include "support/random.h"

namespace ladnn::bench {
namespace {

constexpr int64_t kLargestBatch = 1'000'000;

struct Bounds {
  int64_t side, elements;
};

class Dice {
 public:
  explicit Dice(int seed) : random_(seed) {}

  bool one_in(int64_t count) { return random_.below(count) == 0; }
  template <class Items>
  auto among(const Items& items) {
    return items[random_.below(std::ssize(items))];
  }
  /// From 1 to `largest`, with each order of magnitude as likely as the next.
  int64_t size_up_to(int64_t largest) {
    return static_cast<int64_t>(std::pow(static_cast<double>(largest + 1), 1 - random_.uniform()));
  }

 private:
  test::Random random_;
};

Cell draw(Dice& dice, const Selection& selection, Cell cell, const Subject* subject) {
  const Bounds bounds =
      cell.backend == HandleType::CUDA ? Bounds{1024, 1 << 24} : Bounds{256, 1 << 18};
  cell.is_random = true;
  cell.subject = subject;
  cell.dtype = selection.dtypes.empty() ? dice.among(std::span(kTypes).first<4>())
                                        : dice.among(selection.dtypes);
  cell.m = cell.n = dice.size_up_to(bounds.side);
  if (subject->shapes != Shapes::Square && dice.one_in(2)) cell.n = dice.size_up_to(bounds.side);
  if (subject->has_rhs()) cell.rhs = dice.one_in(3) ? 1 : dice.size_up_to(2 * cell.m);
  for (size_t bit = 0; bit < kVariantNames.size(); ++bit) {
    if (dice.one_in(4)) cell.variant |= subject->variants & 1U << bit;
  }
  if (dice.one_in(3))
    cell.spectrum = dice.one_in(2) ? Spectrum::RankDeficient : Spectrum::Clustered;
  if (dice.one_in(3)) cell.storage = dice.one_in(2) ? Storage::Transposed : Storage::Strided;
  const int64_t each = cell.size() * (cell.size() + cell.rhs);
  cell.batch = dice.size_up_to(std::min(kLargestBatch, bounds.elements / each));
  return cell;
}

}  // namespace

void add_sweep(std::vector<Cell>& cells, const Selection& selection, const Cell& base) {
  Dice dice(selection.seed);
  for (int i = 0; i < selection.draws; ++i) {
    const Subject* subject = dice.among(selection.subjects);
    Cell cell;
    do {
      cell = draw(dice, selection, base, subject);
    } while (!subject->accepts(cell));
    cells.push_back(cell);
  }
}

}  // namespace ladnn::bench
