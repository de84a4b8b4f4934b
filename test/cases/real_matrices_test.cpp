// Every Matrix Market file under LADNN_TEST_DATA, through every operator that suits it. A file
// beside it that ends in .eig lists its eigenvalues in ascending order.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

#include "harness/checker.h"
#include "harness/verdict.h"
#include "support/double_precision.h"

namespace ladnn::test {
namespace {

namespace fs = std::filesystem;

// Up to here every algorithm runs, in both precisions. Above, the default does, in double.
constexpr int64_t kLargestForEveryAlgorithm = 130;

Matrix read_matrix_market(const fs::path& path) {
  std::ifstream file(path);
  std::string banner, comment;
  std::getline(file, banner);
  const bool complex = banner.ends_with("coordinate complex general");
  while (file.peek() == '%') std::getline(file, comment);
  int64_t rows = 0, cols = 0, entries = 0;
  file >> rows >> cols >> entries;
  bool valid =
      file && rows > 0 && cols > 0 && (complex || banner.ends_with("coordinate real general"));
  Matrix a = valid ? Matrix(rows, cols) : Matrix();
  for (; valid && entries > 0; --entries) {
    int64_t i = 0, j = 0;
    Real re = 0, im = 0;
    file >> i >> j >> re;
    if (complex) file >> im;
    valid = file && i >= 1 && i <= rows && j >= 1 && j <= cols;
    if (valid) a(i - 1, j - 1) = {re, im};
  }
  if (!valid) throw std::runtime_error(path.string() + " is not a general coordinate matrix");
  return a;
}

Matrix read_values(const fs::path& path, int64_t count) {
  std::ifstream file(path);
  Matrix values(1, count);
  for (Scalar& value : values.values()) file >> value;
  if (!file) throw std::runtime_error(text(path.string(), " does not hold ", count, " values"));
  return values;
}

// Factors that one operator gives are the inputs of the next.
class Tour {
 public:
  Tour(const Target& target, const Matrix& a)
      : target_(target),
        a_(a),
        src_({a}, target.dtype),
        b_({generate_matrix(Kind::Gaussian, Structure::General, a.rows(), 2, target.dtype, 0)},
           target.dtype) {}

  void run(const fs::path& eigenvalues) {
    check<SVD>({src_});
    check<QR>({src_});
    if (builds_on_spectra()) {
      check<Polar>({src_}, {.nearest_rotation = a_.rows() == a_.cols()});
      check<LeastSquares>({src_, b_});
      check<PseudoInverse>({src_});
    }
    check<MatrixAdd>({src_, src_});
    const HostTensors packed = check<Householder>({src_}), lu = check<LU>({src_});
    if (!packed.empty()) {
      check<HouseholderApply>({packed[0], packed[1], b_});
      if (a_.rows() >= a_.cols()) check<HouseholderProduct>({packed[0], packed[1]});
    }
    if (a_.rows() != a_.cols()) return;
    check<Det>({src_});
    check<SlogDet>({src_});
    check<Solve>({src_, b_});
    check<MatrixInverse>({src_});
    if (!lu.empty()) {
      check<LUSolve>({lu[0], lu[1], b_});
      check<TriangularSolve>({lu[0], b_}, {.upper = true});
    }
    if (a_ != a_.adjoint()) return;
    const HostTensors factor = check<Cholesky>({src_});
    if (!factor.empty()) check<CholeskySolve>({factor[0], b_});
    check_eigenvalues(eigenvalues);
    if (!builds_on_spectra()) return;
    check<HermitianFunction>({src_}, {.floor = 0});
    const Matrix metric = generate_matrix(Kind::Gaussian, Structure::PositiveDefinite, a_.rows(),
                                          a_.rows(), target_.dtype, 0);
    check<GeneralizedEigh>({HostTensor({metric}, target_.dtype), src_});
    check<GeneralizedEigh>({src_, HostTensor({metric}, target_.dtype)});
  }

 private:
  // Each of those operators costs another SVD or Eigh, which the host is slow at.
  bool builds_on_spectra() const {
    return target_.device.is_cuda() || a_.max_side() <= kLargestForEveryAlgorithm;
  }

  AnyChecker checker(const Operation& operation) const {
    return AnyChecker(target_, operation).set_single_run(a_.max_side() > kLargestForEveryAlgorithm);
  }

  template <class Opr>
  HostTensors check(const HostTensors& inputs, const typename Opr::Param& param = {}) const {
    return outputs_of(Operation::of<Opr>(param), inputs);
  }

  HostTensors outputs_of(const Operation& operation, const HostTensors& inputs) const {
    HostTensors outputs;
    checker(operation)
        .set_expectation([&](const Outcome& outcome) { outputs = outcome.outputs; })
        .exect(inputs);
    return outputs;
  }

  void check_eigenvalues(const fs::path& path) const {
    for (const bool compute_v : {true, false}) {
      if (!compute_v && a_.rows() > kLargestForEveryAlgorithm) continue;
      checker(Operation::of<Eigh>({.compute_v = compute_v}))
          .set_expectation([&](const Outcome& outcome) {
            if (!fs::exists(path)) return;
            const Item item = outcome.item();
            expect_near(item.out[0], read_values(path, a_.rows()), tolerance(item) * a_.norm());
          })
          .exect({src_});
    }
  }

  Target target_;
  const Matrix& a_;
  HostTensor src_, b_;
};

bool fits_single_precision(const Matrix& a) {
  const Limits limits = limits_of(DType::Float32);
  return std::ranges::all_of(a.values(), [&](const Scalar& z) {
    return modulus(z) == 0 || (limits.tiny <= modulus(z) && modulus(z) <= limits.huge);
  });
}

void check_file(const Target& target, const fs::path& path) {
  const Matrix a = read_matrix_market(path);
  constexpr int64_t kLargestEmulatedSide = 48;
  if (gpu::is_emulated() && a.max_side() > kLargestEmulatedSide)
    return skip("the emulator is too slow for this size");
  const fs::path eigenvalues = fs::path(path).replace_extension(".eig");
  Tour({target.device, a.is_real() ? DType::Float64 : DType::Complex128}, a).run(eigenvalues);
  if (a.max_side() > kLargestForEveryAlgorithm || !fits_single_precision(a)) return;
  Tour({target.device, a.is_real() ? DType::Float32 : DType::Complex64}, a).run(eigenvalues);
}

// Q * a, where Q is a product of reflectors along Gaussian vectors.
Matrix rotated(const Matrix& a, uint64_t seed) {
  const int64_t n = a.rows();
  Matrix v = generate_matrix(Kind::Gaussian, Structure::General, n, n, DType::Float64, seed);
  Matrix tau(1, n);
  for (int64_t k = 0; k < n; ++k) {
    Real squares = 1;
    for (int64_t i = k + 1; i < n; ++i) squares += std::norm(v(i, k));
    tau(0, k) = 2 / squares;
  }
  return apply_reflectors_in_double(v, tau, Op::None, a);
}

// Eigh and SVD at any size in both precisions, on the matrix as it is and hidden by rotations.
void check_spectra(const Target& target, const fs::path& path) {
  constexpr int64_t kLargestEmulated = 66;
  const Matrix plain = read_matrix_market(path);
  if (gpu::is_emulated() && plain.max_side() > kLargestEmulated) return skip("too slow to emulate");
  const bool hermitian = plain.rows() == plain.cols() && plain == plain.adjoint();
  Matrix hidden = rotated(rotated(plain, 1).adjoint(), hermitian ? 1 : 2).adjoint();
  if (hermitian) hidden = 0.5 * (hidden + hidden.adjoint());
  const fs::path eigenvalues = fs::path(path).replace_extension(".eig");

  for (const bool single : {true, false}) {
    if (single && plain.max_abs() * plain.max_side() > limits_of(DType::Float32).huge) continue;
    const DType real = single ? DType::Float32 : DType::Float64;
    const DType complex = single ? DType::Complex64 : DType::Complex128;
    const Target typed{target.device, plain.is_real() ? real : complex};
    for (const Matrix* a : {&plain, &std::as_const(hidden)}) {
      const Context context(a == &plain ? "as it is" : "hidden");
      Checker<SVD>(typed).set_single_run().execm({*a});
      if (!hermitian) continue;
      Checker<Eigh>(typed)
          .set_single_run()
          .set_expectation([&](const Outcome& outcome) {
            if (!fs::exists(eigenvalues)) return;
            const Item item = outcome.item();
            expect_near(item.out[0], read_values(eigenvalues, a->rows()),
                        tolerance(item) * plain.norm());
          })
          .execm({*a});
    }
  }
}

bool register_files() {
  const char* folder = std::getenv("LADNN_TEST_DATA");
  if (!folder) {
    return register_test("RealMatrices", "All", Scope::Float32,
                         [](const Target&) { skip("LADNN_TEST_DATA is not set"); });
  }
  std::vector<fs::path> paths;
  std::error_code unreadable;
  for (const auto& entry : fs::recursive_directory_iterator(folder, unreadable)) {
    if (entry.path().extension() == ".mtx") paths.push_back(entry.path());
  }
  if (paths.empty()) {
    return register_test("RealMatrices", "All", Scope::Float32, [=](const Target&) {
      report_failure(text("LADNN_TEST_DATA must name a folder with .mtx files, got ", folder));
    });
  }
  std::ranges::sort(paths);  // every shard must list the tests in the same order
  for (const fs::path& path : paths) {
    std::string name = path.stem().string();
    std::ranges::replace(name, '-', '_');  // in a filter, '-' starts the exclusions
    register_test("RealMatrices", name, Scope::Float32,
                  [path](const Target& target) { check_file(target, path); });
    register_test("RealSpectra", name, Scope::Cuda,
                  [path](const Target& target) { check_spectra(target, path); });
  }
  return true;
}

[[maybe_unused]] const bool kFiles = register_files();

}  // namespace
}  // namespace ladnn::test
