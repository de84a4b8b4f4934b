#include "host/routes.h"

#include <omp.h>

#include "common/check.h"
#include "naive/lapack_api.h"
#include "subjects.h"

namespace ladnn::bench {
namespace {

constexpr int64_t kLeastSideForBlasThreads = 128;

std::vector<HostRoute>& routes() {
  static std::vector<HostRoute> all;
  return all;
}

bool run_across_threads(const HostLoop& loop, int64_t count, int threads) {
  const int blas_threads = LADNN_LAPACK(openblas_get_num_threads)();
  if (blas_threads > 1) LADNN_LAPACK(openblas_set_num_threads)(1);
  bool succeeded = true;
#pragma omp parallel for reduction(&& : succeeded)
  for (int i = 0; i < threads; ++i) {
    succeeded = loop(i, count * i / threads, count * (i + 1) / threads) && succeeded;
  }
  if (blas_threads > 1) LADNN_LAPACK(openblas_set_num_threads)(blas_threads);
  return succeeded;
}

/// With one thread for the batch, OpenBLAS keeps its own.
Rival make_rival(Platform& platform, const Cell& cell, const HostRoute& route, int threads) {
  const auto prepare = [&platform, &cell, &route, threads](int64_t count) {
    HostJob job(platform, cell, count, threads);
    return Trial{[loop = route.prepare(job), count, threads] {
      const bool succeeded =
          threads > 1 ? run_across_threads(loop, count, threads) : loop(0, 0, count);
      if (!succeeded) fail("it reported a failure");
    }};
  };
  return {std::string(route.name) + (threads > 1 ? " across threads" : ""), false, prepare};
}

}  // namespace

HostJob::HostJob(Platform& platform, const Cell& cell, int64_t count, int threads)
    : cell(cell),
      m(static_cast<int>(cell.m)),
      n(static_cast<int>(cell.n)),
      k(std::min(m, n)),
      rhs(static_cast<int>(cell.rhs)),
      platform_(platform),
      count_(count),
      threads_(threads) {}

HostItems<std::byte> HostJob::generate(size_t index) {
  const MatrixSource source = input_sources(cell).at(index);
  const int64_t elements = source.rows * source.cols;
  const auto items = take<std::byte>(count_, elements * size_in_bytes(source.dtype));
  platform_.generate(source, {items.data, count_, elements, 1, source.rows});
  return items;
}

bool register_routes(std::initializer_list<HostRoute> more) {
  routes().insert(routes().end(), more);
  return true;
}

std::vector<Rival> host_rivals(Platform& platform, const Cell& cell) {
  const auto threads = static_cast<int>(std::min<int64_t>(omp_get_max_threads(), cell.batch));
  std::vector<Rival> rivals;
  for (const HostRoute& route : routes()) {
    if (route.subject != cell.subject->name || route.dtype != cell.dtype || !route.applies(cell)) {
      continue;
    }
    rivals.push_back(make_rival(platform, cell, route, threads));
    if (threads > 1 && cell.size() >= kLeastSideForBlasThreads) {
      rivals.push_back(make_rival(platform, cell, route, 1));
    }
  }
  return rivals;
}

}  // namespace ladnn::bench
