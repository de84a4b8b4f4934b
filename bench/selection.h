// One group of command-line choices, and the cells that it stands for.
#pragma once

#include <vector>

#include "cell.h"

namespace ladnn::bench {

struct Selection {
  enum class Mode { Shapes, Targets, Cliffs, Overhead, Sweep };
  struct Shape {
    int64_t m = 0, n = 0;
    bool operator==(const Shape&) const = default;
  };
  /// In `rhs`: as many right-hand sides as the matrix has rows.
  static constexpr int64_t kAsManyAsRows = -1;

  Mode mode = Mode::Shapes;
  bool races_rivals = true;
  int draws = 0, seed = 1;
  std::vector<const Subject*> subjects;
  // An empty list leaves the choice to the mode.
  std::vector<Shape> shapes;
  std::vector<int64_t> batches, rhs;
  std::vector<DType> dtypes;
  std::vector<HandleType> backends{LADNN_WITH_CUDA ? HandleType::CUDA : HandleType::CPU};
  std::vector<std::string> algorithms{""};
  std::vector<unsigned> variants{0};
  std::vector<Spectrum> spectra{Spectrum::Gaussian};
  std::vector<Storage> storages{Storage::RowMajor};

  /// Appends every combination that its operator accepts; throws if there is none.
  void append_cells(std::vector<Cell>& cells) const;
};

}  // namespace ladnn::bench
