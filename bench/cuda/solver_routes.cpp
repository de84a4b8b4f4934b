// The vendor's routes for Cholesky, LU and what is solved with them.
#include "vendor.h"

namespace ladnn::bench {
namespace {

// Either triangle of a Hermitian matrix is the other in some memory order, so the vendor keeps
// the one that it is tuned for.
constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER;

VendorCall potrf_batched(VendorJob& job) {
  const Items a = job.pointers(job.overwritten(job.sources[0]));
  return [=, &job, info = job.info()](int) {
    LADNN_SOLVER(job, potrfBatched)(job.handles.solver, kLower, job.n, a, job.n, info, job.count);
  };
}

VendorCall xpotrf(VendorJob& job) {
  const Items a = job.overwritten(job.sources[0]);
  SolverWorkspace work;
  check_status(cusolverDnXpotrf_bufferSize(job.handles.solver, job.handles.params, kLower, job.n,
                                           job.type, a, job.n, job.type, &work.device_bytes,
                                           &work.host_bytes));
  job.allocate(work);
  return [=, &job, info = job.info()](int i) {
    check_status(cusolverDnXpotrf(job.handles.solver, job.handles.params, kLower, job.n, job.type,
                                  a[i], job.n, job.type, work.device, work.device_bytes, work.host,
                                  work.host_bytes, info + i));
  };
}

/// A factorisation's call, and where it leaves its results.
struct Factors {
  Items lu, pivots;
  VendorCall compute;
};

VendorCall in_sequence(VendorCall first, VendorCall second) {
  return [first = std::move(first), second = std::move(second)](int i) {
    first(i);
    second(i);
  };
}

Factors batched_factors(VendorJob& job) {
  const Items a = job.pointers(job.overwritten(job.sources[0]));
  const Items pivots = job.output(job.n, sizeof(int));
  return {a, pivots, [=, &job, info = job.info()](int) {
            LADNN_BLAS(job, getrfBatched)
            (job.handles.blas, job.n, a, job.n, pivots, info, job.count);
          }};
}

Factors single_factors(VendorJob& job) {
  const Items a = job.overwritten(job.sources[0]), pivots = job.output(job.k, sizeof(int64_t));
  SolverWorkspace work;
  check_status(cusolverDnXgetrf_bufferSize(job.handles.solver, job.handles.params, job.m, job.n,
                                           job.type, a, job.m, job.type, &work.device_bytes,
                                           &work.host_bytes));
  job.allocate(work);
  return {a, pivots, [=, &job, info = job.info()](int i) {
            check_status(cusolverDnXgetrf(job.handles.solver, job.handles.params, job.m, job.n,
                                          job.type, a[i], job.m, pivots[i], job.type, work.device,
                                          work.device_bytes, work.host, work.host_bytes, info + i));
          }};
}

VendorCall getrs_batched_with(VendorJob& job, Items lu, Items pivots) {
  const Items b = job.pointers(job.overwritten(job.sources.back()));
  return [=, &job](int) {
    int bad_argument = 0;
    LADNN_BLAS(job, getrsBatched)
    (job.handles.blas, job.op(), job.n, job.rhs, lu, job.n, pivots, b, job.n, &bad_argument,
     job.count);
    check_status(bad_argument);
  };
}

VendorCall getrs_batched(VendorJob& job) {
  const Items lu = job.pointers(job.input(job.sources[0]));
  return getrs_batched_with(job, lu, job.input(job.sources[1]));
}

VendorCall getrs(VendorJob& job) {
  const Items lu = job.input(job.sources[0]), pivots = job.input(job.sources[1]);
  const Items b = job.overwritten(job.sources[2]);
  return [=, &job, info = job.info()](int i) {
    LADNN_SOLVER(job, getrs)
    (job.handles.solver, job.op(), job.n, job.rhs, lu[i], job.n, pivots[i], b[i], job.n, info + i);
  };
}

VendorCall solve_batched(VendorJob& job) {
  const Factors factors = batched_factors(job);
  return in_sequence(factors.compute, getrs_batched_with(job, factors.lu, factors.pivots));
}

VendorCall factor_and_solve(VendorJob& job, const MatrixSource& rhs, int64_t columns) {
  const Factors factors = single_factors(job);
  const Items b = job.overwritten(rhs);
  return in_sequence(factors.compute, [=, &job, info = job.info()](int i) {
    check_status(cusolverDnXgetrs(job.handles.solver, job.handles.params, CUBLAS_OP_N, job.n,
                                  columns, job.type, factors.lu[i], job.n, factors.pivots[i],
                                  job.type, b[i], job.n, info + i));
  });
}

VendorCall solve_single(VendorJob& job) { return factor_and_solve(job, job.sources[1], job.rhs); }

// Column-major right-hand sides that share a matrix are one wide right-hand side.
VendorCall solve_shared(VendorJob& job) {
  return factor_and_solve(job, job.sources[1], int64_t{job.rhs} * job.count);
}

// getrs does the same work on any right-hand side as on the identity.
VendorCall invert_single(VendorJob& job) { return factor_and_solve(job, job.sources[0], job.n); }

VendorCall getri_batched(VendorJob& job) {
  const Factors factors = batched_factors(job);
  const Items inverse = job.pointers(job.output(int64_t{job.n} * job.n));
  return in_sequence(factors.compute, [=, &job, info = job.info()](int) {
    LADNN_BLAS(job, getriBatched)
    (job.handles.blas, job.n, factors.lu, job.n, factors.pivots, inverse, job.n, info, job.count);
  });
}

VendorCall matinv_batched(VendorJob& job) {
  const Items a = job.pointers(job.input(job.sources[0]));
  const Items inverse = job.pointers(job.output(int64_t{job.n} * job.n));
  return [=, &job, info = job.info()](int) {
    LADNN_BLAS(job, matinvBatched)
    (job.handles.blas, job.n, a, job.n, inverse, job.n, info, job.count);
  };
}

struct Triangle {
  cublasSideMode_t side;
  cublasFillMode_t fill;
  cublasDiagType_t diagonal;
  int rows, cols;

  explicit Triangle(const VendorJob& job)
      : side(job.cell.has(kRight) ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT),
        fill(job.cell.has(kUpper) ? CUBLAS_FILL_MODE_UPPER : kLower),
        diagonal(job.cell.has(kUnit) ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT),
        rows(static_cast<int>(job.sources[1].rows)),
        cols(static_cast<int>(job.sources[1].cols)) {}
};

/// One batched triangular solve for each of `ops`, on the same right-hand side.
VendorCall trsm_batched_with(VendorJob& job, const std::vector<cublasOperation_t>& ops) {
  const Items a = job.pointers(job.input(job.sources[0]));
  const Items b = job.pointers(job.overwritten(job.sources[1]));
  return [=, &job, t = Triangle(job)](int) {
    for (const cublasOperation_t op : ops) {
      LADNN_BLAS(job, trsmBatched)
      (job.handles.blas, t.side, t.fill, op, t.diagonal, t.rows, t.cols, job.one(), a, job.n, b,
       t.rows, job.count);
    }
  };
}

VendorCall trsm_batched(VendorJob& job) { return trsm_batched_with(job, {job.op()}); }

VendorCall trsm_batched_twice(VendorJob& job) {
  if (job.cell.has(kUpper)) return trsm_batched_with(job, {CUBLAS_OP_C, CUBLAS_OP_N});
  return trsm_batched_with(job, {CUBLAS_OP_N, CUBLAS_OP_C});
}

VendorCall trsm(VendorJob& job) {
  const Items a = job.input(job.sources[0]), b = job.overwritten(job.sources[1]);
  return [=, &job, t = Triangle(job)](int i) {
    LADNN_BLAS(job, trsm)
    (job.handles.blas, t.side, t.fill, job.op(), t.diagonal, t.rows, t.cols, job.one(), a[i], job.n,
     b[i], t.rows);
  };
}

VendorCall potrs_batched(VendorJob& job) {
  const Items factor = job.pointers(job.overwritten(job.sources[0]));
  const Items b = job.pointers(job.overwritten(job.sources[1]));
  return [=, &job, info = job.info()](int) {
    LADNN_SOLVER(job, potrsBatched)
    (job.handles.solver, kLower, job.n, 1, factor, job.n, b, job.n, info, job.count);
  };
}

VendorCall xpotrs(VendorJob& job) {
  const Items factor = job.input(job.sources[0]), b = job.overwritten(job.sources[1]);
  return [=, &job, info = job.info()](int i) {
    check_status(cusolverDnXpotrs(job.handles.solver, job.handles.params, kLower, job.n, job.rhs,
                                  job.type, factor[i], job.n, job.type, b[i], job.n, info + i));
  };
}

// Beyond these sizes the batched routines take seconds, and lose to a loop by far.
bool suits_potrf_batched(const Cell& cell) { return cell.n <= 2048; }
bool suits_getrf_batched(const Cell& cell) { return cell.m == cell.n && cell.n <= 1024; }

constexpr Route kRoutes[] = {
    {"cholesky", "potrfBatched", Route::kBatched, potrf_batched, suits_potrf_batched},
    {"cholesky", "Xpotrf", Route::kLoop, xpotrf},
    {"lu det slogdet", "getrfBatched", Route::kBatched,
     [](VendorJob& job) { return batched_factors(job).compute; }, suits_getrf_batched},
    {"lu det slogdet", "Xgetrf", Route::kLoop,
     [](VendorJob& job) { return single_factors(job).compute; }},
    {"solve", "Xgetrf+wide Xgetrs", Route::kBatched, solve_shared,
     [](const Cell& cell) { return cell.has(kBroadcast); }},
    {"solve", "getrf+getrsBatched", Route::kBatched, solve_batched, suits_getrf_batched},
    {"solve", "Xgetrf+Xgetrs", Route::kLoop, solve_single},
    {"inverse", "getrf+getriBatched", Route::kBatched, getri_batched, suits_getrf_batched},
    {"inverse", "matinvBatched", Route::kBatched, matinv_batched,
     [](const Cell& cell) { return cell.n <= 32; }},
    {"inverse", "Xgetrf+Xgetrs", Route::kLoop, invert_single},
    {"lu_solve", "getrsBatched", Route::kBatched, getrs_batched},
    {"lu_solve", "getrs", Route::kLoop, getrs},
    {"triangular_solve", "trsmBatched", Route::kBatched, trsm_batched},
    {"triangular_solve", "trsm", Route::kLoop, trsm},
    {"cholesky_solve", "potrsBatched", Route::kBatched, potrs_batched,
     [](const Cell& cell) { return cell.rhs == 1; }},
    {"cholesky_solve", "trsmBatched twice", Route::kBatched, trsm_batched_twice},
    {"cholesky_solve", "Xpotrs", Route::kLoop, xpotrs},
};

}  // namespace

std::span<const Route> solver_routes() { return kRoutes; }

}  // namespace ladnn::bench
