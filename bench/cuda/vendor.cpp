#include "vendor.h"

#include <utility>

#include "common/check.h"
#include "subjects.h"

namespace ladnn::bench {
namespace {

int narrow(int64_t value) {
  if (!std::in_range<int>(value)) fail("the vendor takes sizes under 2^31, got ", value);
  return static_cast<int>(value);
}

cudaDataType cuda_type(DType dtype) {
  constexpr std::array kTypes{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
  return kTypes.at(static_cast<size_t>(dtype));
}

bool races(const Route& route, const Cell& cell) {
  const auto padded = [](std::string_view words) {
    return std::string(" ").append(words).append(" ");
  };
  return padded(route.subjects).find(padded(cell.subject->name)) != std::string::npos &&
         route.applies(cell);
}

Trial make_trial(const Route& route, const std::shared_ptr<VendorJob>& job) {
  const int calls = route.kind == Route::kLoop ? job->count : 1;
  return {.run =
              [call = route.prepare(*job), calls] {
                for (int i = 0; i < calls; ++i) call(i);
              },
          .restore = [job] { job->restore(); },
          .verify = [job] { job->verify(); }};
}

}  // namespace

void check_status(int status) {
  if (status != 0) fail("the vendor library gave status ", status);
}

VendorHandles::VendorHandles(cudaStream_t stream) {
  check_status(cublasCreate(&blas));
  check_status(cublasSetStream(blas, stream));
  check_status(cusolverDnCreate(&solver));
  check_status(cusolverDnSetStream(solver, stream));
  check_status(cusolverDnCreateParams(&params));
  check_status(cusolverDnCreateSyevjInfo(&syevj));
  check_status(cusolverDnCreateGesvdjInfo(&gesvdj));
}

VendorHandles::~VendorHandles() {
  cusolverDnDestroyGesvdjInfo(gesvdj);
  cusolverDnDestroySyevjInfo(syevj);
  cusolverDnDestroyParams(params);
  cusolverDnDestroy(solver);
  cublasDestroy(blas);
}

VendorJob::VendorJob(const VendorHandles& handles, Platform& platform, const Cell& cell,
                     int64_t count)
    : handles(handles),
      cell(cell),
      sources(input_sources(cell)),
      count(narrow(count)),
      m(narrow(cell.m)),
      n(narrow(cell.n)),
      k(std::min(m, n)),
      rhs(narrow(cell.rhs)),
      type(cuda_type(cell.dtype)),
      real_type(cuda_type(real_dtype(cell.dtype))),
      platform_(platform) {}

Items VendorJob::input(const MatrixSource& source) {
  const int64_t elements = source.rows * source.cols;
  const Items items = output(elements, size_in_bytes(source.dtype));
  platform_.generate(source, {items.first, count, elements, 1, source.rows});
  return items;
}

Items VendorJob::overwritten(const MatrixSource& source) {
  const Items original = input(source), items = output(1, original.step_bytes);
  restorations_.push_back({items.first, original.first, items.step_bytes * count});
  return items;
}

Items VendorJob::output(int64_t elements, size_t element_bytes) {
  const size_t step = elements * element_bytes;
  return {platform_.allocate(step * count), step};
}

Items VendorJob::scratch(int elements) {
  if (elements < 0) fail("the vendor's workspace size overflows");
  return {platform_.allocate(elements * size_in_bytes(cell.dtype))};
}

void VendorJob::allocate(SolverWorkspace& workspace) {
  workspace.device = platform_.allocate(workspace.device_bytes);
  workspace.host = host_buffers_.emplace_back(workspace.host_bytes).data();
}

Items VendorJob::pointers(Items items) {
  std::vector<void*> addresses(count);
  for (int i = 0; i < count; ++i) addresses[i] = items[i].first;
  const Items array = output(1, sizeof(void*));
  platform_.transfer(array.first, static_cast<const void*>(addresses.data()),
                     array.step_bytes * count);
  return array;
}

int* VendorJob::info() {
  if (!info_) {
    // Some routines write it only on failure.
    const std::vector<int> zeros(count);
    info_ = output(1, sizeof(int));
    platform_.transfer(info_, zeros.data(), zeros.size() * sizeof(int));
  }
  return info_;
}

Items VendorJob::one() {
  return real_dtype(cell.dtype) == DType::Float32 ? Items{&single_one_} : Items{&double_one_};
}

cublasOperation_t VendorJob::op() const {
  if (op_of(cell) == Op::None) return CUBLAS_OP_N;
  return op_of(cell) == Op::Adjoint && is_complex(cell.dtype) ? CUBLAS_OP_C : CUBLAS_OP_T;
}

void VendorJob::restore() {
  for (const Copy& copy : restorations_) platform_.copy(copy.to, copy.from, copy.bytes);
}

void VendorJob::verify() {
  if (!info_) return;
  std::vector<int> values(count);
  platform_.transfer(values.data(), info_, values.size() * sizeof(int));
  const std::string_view subject = cell.subject->name;
  const bool iterates = subject == "eigh" || subject == "svd";
  for (const int value : values) {
    if (value < 0 || (value > 0 && (iterates || subject == "cholesky"))) fail("info is ", value);
  }
}

std::vector<Rival> vendor_rivals(const VendorHandles& handles, Platform& platform,
                                 const Cell& cell) {
  std::vector<Rival> rivals;
  for (const auto routes : {solver_routes(), orthogonal_routes(), spectral_routes()}) {
    for (const Route& route : routes) {
      if (!races(route, cell)) continue;
      rivals.push_back({route.name, route.kind == Route::kLoop, [&, route = &route](int64_t count) {
                          return make_trial(
                              *route, std::make_shared<VendorJob>(handles, platform, cell, count));
                        }});
    }
  }
  return rivals;
}

}  // namespace ladnn::bench
