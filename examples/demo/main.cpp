// Local geometry of a point cloud: normals by Eigh, whitening by Cholesky, volumes by Det, and a
// known rotation of each neighbourhood recovered by SVD.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>

#include "point_cloud.h"
#include "runner.h"

namespace {

using namespace ladnn;
using test::HostTensor;
using test::HostTensors;
using test::Operation;

constexpr size_t kNeighbours = 16, kGeneratedPoints = 20000;
using Matrix3 = std::array<std::array<float, 3>, 3>;
/// A column for each neighbour, relative to their mean.
using Neighbourhood = std::array<std::array<float, kNeighbours>, 3>;

/// By 60 degrees about (1, 1, 1).
constexpr Matrix3 kRotation{
    {{2.F / 3, -1.F / 3, 2.F / 3}, {2.F / 3, 2.F / 3, -1.F / 3}, {-1.F / 3, 2.F / 3, 2.F / 3}}};

template <size_t Cols>
ConstTensorND tensor_of(const std::vector<std::array<std::array<float, Cols>, 3>>& matrices) {
  return {matrices.data(), {{std::ssize(matrices), 3, Cols}, DType::Float32}};
}

template <class T>
const T* items_of(const HostTensor& tensor) {
  return static_cast<const T*>(tensor.view().ptr);
}

std::vector<Neighbourhood> neighbourhoods_of(const std::vector<Point>& points) {
  const std::vector<size_t> nearest = nearest_neighbours(points, kNeighbours);
  std::vector<Neighbourhood> neighbourhoods(points.size());
  for (size_t p = 0; p < points.size(); ++p) {
    for (int axis = 0; axis < 3; ++axis) {
      const auto at = [&](size_t k) { return points[nearest[p * kNeighbours + k]][axis]; };
      double mean = 0;
      for (size_t k = 0; k < kNeighbours; ++k) mean += at(k) / kNeighbours;
      for (size_t k = 0; k < kNeighbours; ++k) {
        neighbourhoods[p][axis][k] = static_cast<float>(at(k) - mean);
      }
    }
  }
  return neighbourhoods;
}

Neighbourhood rotated(const Neighbourhood& x) {
  Neighbourhood y{};
  for (int i = 0; i < 3; ++i) {
    for (size_t k = 0; k < kNeighbours; ++k) {
      for (int j = 0; j < 3; ++j) y[i][k] += kRotation[i][j] * x[j][k];
    }
  }
  return y;
}

Matrix3 covariance(const Neighbourhood& y, const Neighbourhood& x) {
  Matrix3 c{};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      for (size_t k = 0; k < kNeighbours; ++k) c[i][j] += y[i][k] * x[j][k] / kNeighbours;
    }
  }
  return c;
}

float trace(const Matrix3& c) { return c[0][0] + c[1][1] + c[2][2]; }

/// A small ridge keeps the covariance of a flat neighbourhood positive definite.
Matrix3 with_ridge(Matrix3 c) {
  const float ridge = 1e-5F * trace(c);
  for (int i = 0; i < 3; ++i) c[i][i] += ridge;
  return c;
}

/// The root mean square of the distance from the plane, relative to that from the mean.
double thickness(const Neighbourhood& x, const Matrix3& eigenvectors) {
  double squares = 0;
  for (size_t k = 0; k < kNeighbours; ++k) {
    double height = 0;  // along the normal: the eigenvector of the smallest eigenvalue
    for (int i = 0; i < 3; ++i) height += eigenvectors[i][0] * x[i][k];
    squares += height * height / kNeighbours;
  }
  return std::sqrt(squares / trace(covariance(x, x)));
}

/// Kabsch's rotation is u * vt, with the third axes as cross products so that it cannot reflect.
double rotation_error(Matrix3 u, Matrix3 vt) {
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3, k = (i + 2) % 3;
    u[i][2] = u[j][0] * u[k][1] - u[k][0] * u[j][1];
    vt[2][i] = vt[0][j] * vt[1][k] - vt[0][k] * vt[1][j];
  }
  double error = 0;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      const float entry = u[i][0] * vt[0][j] + u[i][1] * vt[1][j] + u[i][2] * vt[2][j];
      error = std::hypot(error, entry - kRotation[i][j]);
    }
  }
  return error;
}

/// Leaves out the NaN of a matrix that failed.
void summarise(const char* what, size_t count, const std::function<double(size_t)>& value_at) {
  std::vector<double> values;
  for (size_t p = 0; p < count; ++p) {
    if (const double value = value_at(p); !std::isnan(value)) values.push_back(value);
  }
  std::ranges::sort(values);
  if (values.empty()) values.push_back(NAN);
  std::printf("%-42s %10.3g %10.3g\n", what, values[values.size() / 2], values.back());
}

void analyse(const std::vector<Point>& points) {
  const size_t count = points.size();
  const std::vector<Neighbourhood> neighbourhoods = neighbourhoods_of(points);
  std::vector<Matrix3> covariances, cross_covariances;
  for (const Neighbourhood& x : neighbourhoods) {
    covariances.push_back(with_ridge(covariance(x, x)));
    cross_covariances.push_back(covariance(rotated(x), x));
  }

  const Runner runner;
  const HostTensors eigh = runner.run(Operation::of<Eigh>(), {tensor_of(covariances)});
  const HostTensors factors = runner.run(Operation::of<Cholesky>(), {tensor_of(covariances)});
  const HostTensors whitened =
      runner.run(Operation::of<TriangularSolve>(), {factors[0].view(), tensor_of(neighbourhoods)});
  const HostTensors det = runner.run(Operation::of<Det>(), {tensor_of(covariances)});
  const HostTensors svd = runner.run(Operation::of<SVD>(), {tensor_of(cross_covariances)});

  std::printf("\n%-42s %10s %10s\n", "over all neighbourhoods", "median", "largest");
  summarise("thickness along the normal / radius", count,
            [&](size_t p) { return thickness(neighbourhoods[p], items_of<Matrix3>(eigh[1])[p]); });
  summarise("variance after whitening (1 is ideal)", count, [&](size_t p) {
    const Neighbourhood& x = items_of<Neighbourhood>(whitened[0])[p];
    return trace(covariance(x, x)) / 3;
  });
  summarise("ellipsoid's volume (cloud's width is 1)", count, [&](size_t p) {
    return 4 * std::numbers::pi / 3 * std::sqrt(items_of<float>(det[0])[p]);
  });
  summarise("error of the recovered rotation", count, [&](size_t p) {
    return rotation_error(items_of<Matrix3>(svd[0])[p], items_of<Matrix3>(svd[2])[p]);
  });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    throw std::runtime_error("usage: ladnn_demo [FILE], where each line of FILE is `x y z`");
  }
  std::vector<Point> points = argc == 2 ? read_points(argv[1]) : generate_torus(kGeneratedPoints);
  if (points.size() < kNeighbours) {
    throw std::runtime_error("a cloud needs at least " + std::to_string(kNeighbours) +
                             " points, got " + std::to_string(points.size()));
  }
  normalise(points);
  std::printf("%zu points from %s, with %zu neighbours each\n", points.size(),
              argc == 2 ? argv[1] : "a generated torus", kNeighbours);
  analyse(points);
} catch (const std::exception& error) {
  std::fprintf(stderr, "ladnn_demo: %s\n", error.what());
  return 1;
}
