#include "host/table.h"

#include "subjects.h"

namespace ladnn::bench {
namespace {

/// For Float32 on AVX-512.
struct Row {
  int64_t largest_side;
  double spectral, others;
};
constexpr Row kRows[] = {{8, 8, 4}, {16, 6, 3}, {32, 4, 2}};
constexpr double kElsewhere = 0.9;
constexpr int64_t kLeastLargeBatch = 256, kLargestCofactorSide = 4;

bool is_one_of(const Subject& subject, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, subject.name) != names.end();
}

bool is_in_table(const Subject& subject) {
  return is_one_of(subject, {"cholesky", "lu", "det", "solve", "inverse", "qr", "eigh", "svd"});
}

}  // namespace

std::vector<CpuSize> cpu_target_sizes(const Subject& subject) {
  if (!is_in_table(subject)) return {};
  std::vector<CpuSize> sizes;
  for (const int64_t n : {2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256}) {
    sizes.push_back({n, std::min<int64_t>((1 << 20) / (n * n), 1 << 16)});
  }
  for (const int64_t n : {4, 16, 32, 64, 256, 1024}) sizes.push_back({n, 1});
  return sizes;
}

double cpu_target_ratio(const Cell& cell, std::string_view algorithm) {
  if (!is_in_table(*cell.subject) || is_complex(cell.dtype) || cell.m != cell.n || cell.n < 2 ||
      cell.batch < kLeastLargeBatch || cell.variant != 0 || cell.storage != Storage::RowMajor) {
    return kElsewhere;
  }
  const double vector = algorithm.ends_with("avx512") ? 1 : algorithm.ends_with("avx2") ? 2 : 4;
  const double share = 1 / (vector * (cell.dtype == DType::Float64 ? 2 : 1));
  if (cell.n <= kLargestCofactorSide && is_one_of(*cell.subject, {"det", "inverse"})) return share;
  for (const Row& row : kRows) {
    if (cell.n > row.largest_side) continue;
    const double ratio = is_one_of(*cell.subject, {"eigh", "svd"}) ? row.spectral : row.others;
    return std::max(ratio * share, kElsewhere);
  }
  return kElsewhere;
}

}  // namespace ladnn::bench
