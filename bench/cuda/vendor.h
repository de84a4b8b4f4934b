// cuSOLVER and cuBLAS at their best: called directly, column-major and in place, with workspace
// and pointer arrays made beforehand. Nothing here is shared with the library's own wrappers.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "platform.h"

namespace ladnn::bench {

/// Throws unless a cuSOLVER or cuBLAS status says success.
void check_status(int status);

struct VendorHandles {
  explicit VendorHandles(cudaStream_t stream);
  VendorHandles(const VendorHandles&) = delete;
  VendorHandles& operator=(const VendorHandles&) = delete;
  ~VendorHandles();

  cublasHandle_t blas = nullptr;
  cusolverDnHandle_t solver = nullptr;
  cusolverDnParams_t params = nullptr;
  syevjInfo_t syevj = nullptr;
  gesvdjInfo_t gesvdj = nullptr;
};

/// Equally spaced items on the device. It converts to any pointer, so one call serves four types.
struct Items {
  void* first = nullptr;
  size_t step_bytes = 0;

  Items operator[](size_t i) const {
    return {static_cast<std::byte*>(first) + i * step_bytes, step_bytes};
  }
  template <class T>
  operator T*() const {
    return static_cast<T*>(first);
  }
};

/// Calls the one of four functions that suits the type, and checks its status.
template <class S, class D, class C, class Z>
auto by_type(DType dtype, S float32, D float64, C complex64, Z complex128) {
  return [=](auto... arguments) {
    if (dtype == DType::Float32) check_status(float32(arguments...));
    if (dtype == DType::Float64) check_status(float64(arguments...));
    if (dtype == DType::Complex64) check_status(complex64(arguments...));
    if (dtype == DType::Complex128) check_status(complex128(arguments...));
  };
}

#define LADNN_TYPED(job, prefix, real, complex)                                   \
  by_type((job).cell.dtype, prefix##S##real, prefix##D##real, prefix##C##complex, \
          prefix##Z##complex)
#define LADNN_BLAS(job, name) LADNN_TYPED(job, cublas, name, name)
#define LADNN_SOLVER(job, name) LADNN_TYPED(job, cusolverDn, name, name)

/// The workspace of a routine of cuSOLVER's 64-bit interface.
struct SolverWorkspace {
  size_t device_bytes = 0, host_bytes = 0;
  void *device = nullptr, *host = nullptr;
};

/// The sizes and buffers of one route on the first `count` matrices of a cell.
class VendorJob {
 public:
  VendorJob(const VendorHandles& handles, Platform& platform, const Cell& cell, int64_t count);

  /// Column-major matrices that the route only reads.
  Items input(const MatrixSource& source);
  /// Column-major matrices that are put back before each run.
  Items overwritten(const MatrixSource& source);
  /// That many elements of the cell's type for each matrix.
  Items output(int64_t elements) { return output(elements, size_in_bytes(cell.dtype)); }
  Items output(int64_t elements, size_t element_bytes);
  /// Workspace of that many elements of the cell's type.
  Items scratch(int elements);
  void allocate(SolverWorkspace& workspace);
  size_t free_bytes() const { return platform_.free_bytes(); }
  /// A device array with each item's address.
  Items pointers(Items items);
  /// One value for each matrix, which `verify` reads.
  int* info();
  /// The number 1 of the cell's type, on the host.
  Items one();
  cublasOperation_t op() const;

  void restore();
  void verify();

  const VendorHandles& handles;
  const Cell& cell;
  const std::vector<MatrixSource> sources;
  const int count, m, n, k, rhs;
  const cudaDataType type, real_type;

 private:
  struct Copy {
    void *to, *from;
    size_t bytes;
  };

  Platform& platform_;
  std::vector<Copy> restorations_;
  std::vector<std::vector<std::byte>> host_buffers_;
  int* info_ = nullptr;
  cuComplex single_one_{1, 0};
  cuDoubleComplex double_one_{1, 0};
};

/// The timed calls of a route: for the whole batch, or in a loop for matrix `i`.
using VendorCall = std::function<void(int i)>;

struct Route {
  enum Kind { kBatched, kLoop };

  /// The operators that it races, with a space between two.
  std::string_view subjects;
  const char* name;
  Kind kind;
  VendorCall (*prepare)(VendorJob& job);
  bool (*applies)(const Cell& cell) = [](const Cell&) { return true; };
};

std::span<const Route> solver_routes();
std::span<const Route> orthogonal_routes();
std::span<const Route> spectral_routes();

std::vector<Rival> vendor_rivals(const VendorHandles& handles, Platform& platform,
                                 const Cell& cell);

}  // namespace ladnn::bench
