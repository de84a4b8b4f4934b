// The vendor's routes for QR and reflectors, and for sums of matrices.
#include <numeric>

#include "vendor.h"

namespace ladnn::bench {
namespace {

VendorCall geqrf_batched(VendorJob& job) {
  const Items a = job.pointers(job.overwritten(job.sources[0]));
  const Items tau = job.pointers(job.output(job.k));
  return [=, &job](int) {
    int bad_argument = 0;
    LADNN_BLAS(job, geqrfBatched)
    (job.handles.blas, job.m, job.n, a, job.m, tau, &bad_argument, job.count);
    check_status(bad_argument);
  };
}

VendorCall xgeqrf(VendorJob& job) {
  const Items a = job.overwritten(job.sources[0]), tau = job.output(job.k);
  SolverWorkspace work;
  check_status(cusolverDnXgeqrf_bufferSize(job.handles.solver, job.handles.params, job.m, job.n,
                                           job.type, a, job.m, job.type, tau, job.type,
                                           &work.device_bytes, &work.host_bytes));
  job.allocate(work);
  return [=, &job, info = job.info()](int i) {
    check_status(cusolverDnXgeqrf(job.handles.solver, job.handles.params, job.m, job.n, job.type,
                                  a[i], job.m, job.type, tau[i], job.type, work.device,
                                  work.device_bytes, work.host, work.host_bytes, info + i));
  };
}

VendorCall orgqr(VendorJob& job) {
  const Items a = job.overwritten(job.sources[0]), tau = job.input(job.sources[1]);
  int length = 0;
  LADNN_TYPED(job, cusolverDn, orgqr_bufferSize, ungqr_bufferSize)
  (job.handles.solver, job.m, job.n, job.k, a, job.m, tau, &length);
  return [=, &job, work = job.scratch(length), info = job.info()](int i) {
    LADNN_TYPED(job, cusolverDn, orgqr, ungqr)
    (job.handles.solver, job.m, job.n, job.k, a[i], job.m, tau[i], work, length, info + i);
  };
}

VendorCall ormqr(VendorJob& job) {
  const Items a = job.input(job.sources[0]), tau = job.input(job.sources[1]);
  const Items c = job.overwritten(job.sources[2]);
  const bool right = job.cell.has(kRight);
  const cublasSideMode_t side = right ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT;
  const int rows = right ? job.rhs : job.m, cols = right ? job.m : job.rhs;
  // unmqr has no plain transpose; the adjoint is the same work.
  const bool conjugates = job.op() != CUBLAS_OP_N && is_complex(job.cell.dtype);
  const cublasOperation_t op = conjugates ? CUBLAS_OP_C : job.op();
  int length = 0;
  LADNN_TYPED(job, cusolverDn, ormqr_bufferSize, unmqr_bufferSize)
  (job.handles.solver, side, op, rows, cols, job.k, a, job.m, tau, c, rows, &length);
  return [=, &job, work = job.scratch(length), info = job.info()](int i) {
    LADNN_TYPED(job, cusolverDn, ormqr, unmqr)
    (job.handles.solver, side, op, rows, cols, job.k, a[i], job.m, tau[i], c[i], rows, work, length,
     info + i);
  };
}

VendorCall geam_as(VendorJob& job, int rows, int cols) {
  const Items a = job.input(job.sources[0]), b = job.input(job.sources[1]);
  const Items sum = job.output(int64_t{job.m} * job.n);
  return [=, &job](int i) {
    LADNN_BLAS(job, geam)
    (job.handles.blas, job.op(), CUBLAS_OP_N, rows, cols, job.one(), a[i],
     job.op() == CUBLAS_OP_N ? rows : cols, job.one(), b[i], rows, sum[i], rows);
  };
}

VendorCall geam(VendorJob& job) {
  return job.op() == CUBLAS_OP_N ? geam_as(job, job.m, job.n) : geam_as(job, job.n, job.m);
}

// With nothing to transpose, a batch is one large matrix.
VendorCall geam_once(VendorJob& job) {
  const int stacked = std::gcd(job.count, 1024);
  return geam_as(job, job.m * stacked, job.n * (job.count / stacked));
}

constexpr Route kRoutes[] = {
    // Beyond this size it takes seconds, and loses to a loop by far.
    {"qr householder", "geqrfBatched", Route::kBatched, geqrf_batched,
     [](const Cell& cell) { return std::min(cell.m, cell.n) <= 512; }},
    {"qr householder", "Xgeqrf", Route::kLoop, xgeqrf},
    {"householder_product", "orgqr", Route::kLoop, orgqr},
    {"householder_apply", "ormqr", Route::kLoop, ormqr},
    {"matrix_add", "one geam", Route::kBatched, geam_once,
     [](const Cell& cell) { return cell.variant == 0 && cell.size() * cell.batch <= INT32_MAX; }},
    {"matrix_add", "geam", Route::kLoop, geam},
};

}  // namespace

std::span<const Route> orthogonal_routes() { return kRoutes; }

}  // namespace ladnn::bench
