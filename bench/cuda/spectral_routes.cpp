// The vendor's routes for eigenvalues and singular values.
#include "targets.h"
#include "vendor.h"

namespace ladnn::bench {
namespace {

constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER;

cusolverEigMode_t mode_of(const VendorJob& job) {
  return job.cell.has(kValues) ? CUSOLVER_EIG_MODE_NOVECTOR : CUSOLVER_EIG_MODE_VECTOR;
}

Items real_values(VendorJob& job) {
  return job.output(job.k, size_in_bytes(real_dtype(job.cell.dtype)));
}

/// Calls `part(first, count)` on pieces that cover the batch.
template <class Part>
VendorCall in_pieces(int count, int piece, Part part) {
  return [=](int) {
    for (int first = 0; first < count; first += piece) part(first, std::min(piece, count - first));
  };
}

// The batched Jacobi drivers count their workspace in an int, which must not overflow.
int jacobi_piece(const VendorJob& job) {
  const int64_t padded = std::max<int64_t>(job.cell.size(), 32);
  return static_cast<int>(std::clamp<int64_t>((1 << 28) / (padded * padded), 1, job.count));
}

VendorCall syevj_batched(VendorJob& job) {
  const Items a = job.overwritten(job.sources[0]), w = real_values(job);
  const int piece = jacobi_piece(job);
  int length = 0;
  LADNN_TYPED(job, cusolverDn, syevjBatched_bufferSize, heevjBatched_bufferSize)
  (job.handles.solver, mode_of(job), kLower, job.n, a, job.n, w, &length, job.handles.syevj, piece);
  const Items work = job.scratch(length);
  return in_pieces(job.count, piece, [=, &job, info = job.info()](int i, int count) {
    LADNN_TYPED(job, cusolverDn, syevjBatched, heevjBatched)
    (job.handles.solver, mode_of(job), kLower, job.n, a[i], job.n, w[i], work, length, info + i,
     job.handles.syevj, count);
  });
}

VendorCall xsyev_batched(VendorJob& job) {
  const Items a = job.overwritten(job.sources[0]), w = real_values(job);
  int* info = job.info();
  SolverWorkspace work;
  const auto query = [&](int count) {
    return cusolverDnXsyevBatched_bufferSize(job.handles.solver, job.handles.params, mode_of(job),
                                             kLower, job.n, job.type, a, job.n, job.real_type, w,
                                             job.type, &work.device_bytes, &work.host_bytes, count);
  };
  // It fails at 65,536 matrices, and takes hundreds of kilobytes for each.
  int piece = std::min(job.count, 32768);
  while (piece > 1 && (query(piece) != 0 || work.device_bytes > job.free_bytes() / 4 * 3)) {
    piece = (piece + 1) / 2;
  }
  check_status(query(piece));
  job.allocate(work);
  return in_pieces(job.count, piece, [=, &job](int i, int count) {
    check_status(cusolverDnXsyevBatched(job.handles.solver, job.handles.params, mode_of(job),
                                        kLower, job.n, job.type, a[i], job.n, job.real_type, w[i],
                                        job.type, work.device, work.device_bytes, work.host,
                                        work.host_bytes, info + i, count));
  });
}

VendorCall xsyevd(VendorJob& job) {
  const Items a = job.overwritten(job.sources[0]), w = real_values(job);
  SolverWorkspace work;
  check_status(cusolverDnXsyevd_bufferSize(job.handles.solver, job.handles.params, mode_of(job),
                                           kLower, job.n, job.type, a, job.n, job.real_type, w,
                                           job.type, &work.device_bytes, &work.host_bytes));
  job.allocate(work);
  return [=, &job, info = job.info()](int i) {
    check_status(cusolverDnXsyevd(job.handles.solver, job.handles.params, mode_of(job), kLower,
                                  job.n, job.type, a[i], job.n, job.real_type, w[i], job.type,
                                  work.device, work.device_bytes, work.host, work.host_bytes,
                                  info + i));
  };
}

VendorCall syevj(VendorJob& job) {
  const Items a = job.overwritten(job.sources[0]), w = real_values(job);
  int length = 0;
  LADNN_TYPED(job, cusolverDn, syevj_bufferSize, heevj_bufferSize)
  (job.handles.solver, mode_of(job), kLower, job.n, a, job.n, w, &length, job.handles.syevj);
  return [=, &job, work = job.scratch(length), info = job.info()](int i) {
    LADNN_TYPED(job, cusolverDn, syevj, heevj)
    (job.handles.solver, mode_of(job), kLower, job.n, a[i], job.n, w[i], work, length, info + i,
     job.handles.syevj);
  };
}

/// A wide matrix is given as its transpose, which every driver takes.
struct TallSvd {
  int m, n, economy;
  Items a, s, u, v;
  int* info;

  TallSvd(VendorJob& job, bool square_u)
      : m(std::max(job.m, job.n)),
        n(job.k),
        economy(square_u ? 0 : 1),
        a(job.overwritten({m, n, job.cell.dtype, Structure::General, job.cell.spectrum})),
        s(real_values(job)),
        u(job.output(int64_t{m} * (square_u ? m : n))),
        v(job.output(int64_t{n} * n)),
        info(job.info()) {}
  explicit TallSvd(VendorJob& job) : TallSvd(job, job.cell.has(kFull)) {}
};

VendorCall gesvdj_batched(VendorJob& job) {
  const TallSvd t(job, true);
  const int piece = jacobi_piece(job);
  int length = 0;
  LADNN_SOLVER(job, gesvdjBatched_bufferSize)
  (job.handles.solver, mode_of(job), t.m, t.n, t.a, t.m, t.s, t.u, t.m, t.v, t.n, &length,
   job.handles.gesvdj, piece);
  return in_pieces(job.count, piece, [=, &job, work = job.scratch(length)](int i, int count) {
    LADNN_SOLVER(job, gesvdjBatched)
    (job.handles.solver, mode_of(job), t.m, t.n, t.a[i], t.m, t.s[i], t.u[i], t.m, t.v[i], t.n,
     work, length, t.info + i, job.handles.gesvdj, count);
  });
}

VendorCall gesvda(VendorJob& job) {
  const TallSvd t(job);
  const int64_t a_step = int64_t{t.m} * t.n, v_step = int64_t{t.n} * t.n;
  // It is raced as it is, so its time counts whatever this says.
  int* unchecked_info = job.output(1, sizeof(int));
  int length = 0;
  check_status(cusolverDnSgesvdaStridedBatched_bufferSize(
      job.handles.solver, mode_of(job), t.n, t.m, t.n, t.a, t.m, a_step, t.s, t.n, t.u, t.m, a_step,
      t.v, t.n, v_step, &length, job.count));
  return [=, &job, work = job.scratch(length)](int) {
    check_status(cusolverDnSgesvdaStridedBatched(
        job.handles.solver, mode_of(job), t.n, t.m, t.n, t.a, t.m, a_step, t.s, t.n, t.u, t.m,
        a_step, t.v, t.n, v_step, work, length, unchecked_info, nullptr, job.count));
  };
}

VendorCall gesvdj(VendorJob& job) {
  const TallSvd t(job);
  int length = 0;
  LADNN_SOLVER(job, gesvdj_bufferSize)
  (job.handles.solver, mode_of(job), t.economy, t.m, t.n, t.a, t.m, t.s, t.u, t.m, t.v, t.n,
   &length, job.handles.gesvdj);
  return [=, &job, work = job.scratch(length)](int i) {
    LADNN_SOLVER(job, gesvdj)
    (job.handles.solver, mode_of(job), t.economy, t.m, t.n, t.a[i], t.m, t.s[i], t.u[i], t.m,
     t.v[i], t.n, work, length, t.info + i, job.handles.gesvdj);
  };
}

VendorCall xgesvd(VendorJob& job) {
  const TallSvd t(job);
  signed char vectors = t.economy ? 'S' : 'A';
  if (job.cell.has(kValues)) vectors = 'N';
  SolverWorkspace work;
  check_status(cusolverDnXgesvd_bufferSize(job.handles.solver, job.handles.params, vectors, vectors,
                                           t.m, t.n, job.type, t.a, t.m, job.real_type, t.s,
                                           job.type, t.u, t.m, job.type, t.v, t.n, job.type,
                                           &work.device_bytes, &work.host_bytes));
  job.allocate(work);
  return [=, &job](int i) {
    check_status(cusolverDnXgesvd(job.handles.solver, job.handles.params, vectors, vectors, t.m,
                                  t.n, job.type, t.a[i], t.m, job.real_type, t.s[i], job.type,
                                  t.u[i], t.m, job.type, t.v[i], t.n, job.type, work.device,
                                  work.device_bytes, work.host, work.host_bytes, t.info + i));
  };
}

VendorCall xgesvdp(VendorJob& job) {
  const TallSvd t(job);
  SolverWorkspace work;
  check_status(cusolverDnXgesvdp_bufferSize(job.handles.solver, job.handles.params, mode_of(job),
                                            t.economy, t.m, t.n, job.type, t.a, t.m, job.real_type,
                                            t.s, job.type, t.u, t.m, job.type, t.v, t.n, job.type,
                                            &work.device_bytes, &work.host_bytes));
  job.allocate(work);
  return [=, &job](int i) {
    double perturbation = 0;
    check_status(cusolverDnXgesvdp(
        job.handles.solver, job.handles.params, mode_of(job), t.economy, t.m, t.n, job.type, t.a[i],
        t.m, job.real_type, t.s[i], job.type, t.u[i], t.m, job.type, t.v[i], t.n, job.type,
        work.device, work.device_bytes, work.host, work.host_bytes, t.info + i, &perturbation));
  };
}

// Jacobi sweeps on larger matrices take seconds, and lose by far.
bool suits_syevj(const Cell& cell) { return cell.n <= 256; }
bool suits_gesvdj(const Cell& cell) { return std::min(cell.m, cell.n) <= 1024; }

constexpr Route kRoutes[] = {
    {"eigh", "syevjBatched", Route::kBatched, syevj_batched, suits_syevj},
    {"eigh", "XsyevBatched", Route::kBatched, xsyev_batched},
    {"eigh", "Xsyevd", Route::kLoop, xsyevd},
    {"eigh", "syevj", Route::kLoop, syevj, suits_syevj},
    {"svd", "gesvda", Route::kBatched, gesvda, races_gesvda},
    {"svd", "gesvdjBatched", Route::kBatched, gesvdj_batched,
     [](const Cell& cell) { return cell.size() <= 32; }},
    // It is inaccurate on ill-conditioned input before CUDA 13.3.
    {"svd", "Xgesvdp", Route::kLoop, xgesvdp,
     [](const Cell& cell) { return cell.spectrum != Spectrum::RankDeficient; }},
    {"svd", "gesvdj", Route::kLoop, gesvdj, suits_gesvdj},
    {"svd", "Xgesvd", Route::kLoop, xgesvd},
};

}  // namespace

std::span<const Route> spectral_routes() { return kRoutes; }

}  // namespace ladnn::bench
