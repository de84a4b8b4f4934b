#pragma once

#include <array>
#include <string>
#include <vector>

using Point = std::array<double, 3>;

/// Reads `x y z` on each line. Blank lines are skipped, and `#` starts a comment. Throws, with the
/// line's number, on anything else.
std::vector<Point> read_points(const std::string& path);

/// Points spread evenly over a torus.
std::vector<Point> generate_torus(size_t count);

/// Moves and scales the points so that their bounding box is centred and its longest side is 1.
void normalise(std::vector<Point>& points);

/// The indices of each point's `k` nearest points, itself included: `k` for each point in turn.
std::vector<size_t> nearest_neighbours(const std::vector<Point>& points, size_t k);
