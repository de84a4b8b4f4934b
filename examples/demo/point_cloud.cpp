#include "point_cloud.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fstream>
#include <numbers>
#include <numeric>
#include <span>
#include <sstream>
#include <stdexcept>

namespace {

bool parse_coordinate(std::string_view word, double& value) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  return error == std::errc{} && end == word.end() && std::isfinite(value);
}

/// A k-d tree without nodes: the middle of each range of indices splits the rest of it.
class KdTree {
 public:
  struct Neighbour {
    double squared_distance;
    size_t index;
    bool operator<(const Neighbour& other) const {
      return squared_distance < other.squared_distance;
    }
  };

  explicit KdTree(const std::vector<Point>& points) : points_(points), order_(points.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    split(order_, 0);
  }

  std::vector<Neighbour> nearest(const Point& to, size_t k) const {
    std::vector<Neighbour> heap(k, {INFINITY, 0});
    search(order_, 0, to, heap);
    return heap;
  }

 private:
  void split(std::span<size_t> range, int axis) {
    if (range.size() < 2) return;
    const size_t half = range.size() / 2;
    std::ranges::nth_element(range, range.first(half).end(), {},
                             [&](size_t i) { return points_[i][axis]; });
    split(range.first(half), (axis + 1) % 3);
    split(range.subspan(half + 1), (axis + 1) % 3);
  }

  void search(std::span<const size_t> range, int axis, const Point& to,
              std::vector<Neighbour>& heap) const {
    if (range.empty()) return;
    const size_t half = range.size() / 2;
    const Point& middle = points_[range[half]];
    const Point gap{to[0] - middle[0], to[1] - middle[1], to[2] - middle[2]};
    const Neighbour found{gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2], range[half]};
    if (found < heap.front()) {
      std::pop_heap(heap.begin(), heap.end());
      heap.back() = found;
      std::push_heap(heap.begin(), heap.end());
    }
    auto near = range.first(half), far = range.subspan(half + 1);
    if (gap[axis] > 0) std::swap(near, far);
    search(near, (axis + 1) % 3, to, heap);
    if (gap[axis] * gap[axis] < heap.front().squared_distance) {
      search(far, (axis + 1) % 3, to, heap);
    }
  }

  const std::vector<Point>& points_;
  std::vector<size_t> order_;
};

}  // namespace

std::vector<Point> read_points(const std::string& path) {
  std::ifstream file(path);
  std::vector<Point> points;
  std::string line;
  for (size_t number = 1; std::getline(file, line); ++number) {
    const auto reject = [&](const std::string& fault) {
      std::ostringstream message;
      message << path << ", line " << number << ": " << fault;
      throw std::runtime_error(message.str());
    };
    std::istringstream words(line.substr(0, line.find('#')));
    std::vector<double> values;
    for (std::string word; words >> word;) {
      if (!parse_coordinate(word, values.emplace_back())) {
        reject("expected a finite number, got \"" + word.substr(0, 40) + "\"");
      }
    }
    if (values.empty()) continue;
    if (values.size() != 3) reject("expected 3 numbers, got " + std::to_string(values.size()));
    points.push_back({values[0], values[1], values[2]});
  }
  if (!file.eof()) throw std::runtime_error("cannot read " + path);
  return points;
}

std::vector<Point> generate_torus(size_t count) {
  constexpr double kTurn = 2 * std::numbers::pi, kTubeRadius = 0.4;
  std::vector<Point> points(count);
  for (size_t i = 0; i < count; ++i) {
    const double around = kTurn * static_cast<double>(i) / static_cast<double>(count);
    const double across = kTurn * static_cast<double>(i) * std::numbers::phi;
    const double radius = 1 + kTubeRadius * std::cos(across);
    points[i] = {radius * std::cos(around), radius * std::sin(around),
                 kTubeRadius * std::sin(across)};
  }
  return points;
}

void normalise(std::vector<Point>& points) {
  // Halves keep the largest coordinates from overflowing.
  double half_side = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] = std::ranges::minmax(points, {}, [&](Point p) { return p[axis]; });
    half_side = std::max(half_side, high[axis] / 2 - low[axis] / 2);
    for (Point& point : points) point[axis] -= low[axis] / 2 + high[axis] / 2;
  }
  if (half_side == 0) throw std::runtime_error("all the points are the same");
  for (Point& point : points) {
    for (double& coordinate : point) coordinate = coordinate / half_side / 2;
  }
}

std::vector<size_t> nearest_neighbours(const std::vector<Point>& points, size_t k) {
  const KdTree tree(points);
  std::vector<size_t> indices;
  indices.reserve(points.size() * k);
  for (const Point& point : points) {
    for (const auto& neighbour : tree.nearest(point, k)) indices.push_back(neighbour.index);
  }
  return indices;
}
