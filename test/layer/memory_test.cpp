// What a host backend does with memory beyond its arguments: nothing.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/checker.h"
#include "naive/lapack_api.h"

namespace ladnn::test {
namespace {

thread_local int64_t allocations = 0;
thread_local bool is_watching = false;

// OpenBLAS's AVX-512 kernels for small products take and free a buffer of their own.
[[maybe_unused]] bool is_in_openblas(const void* code) {
  Dl_info caller{}, blas{};
  dladdr(code, &caller);
  dladdr(reinterpret_cast<const void*>(&LADNN_LAPACK(cblas_dgemm)), &blas);
  return caller.dli_fbase == blas.dli_fbase;
}

HostTensors gaussian(const Operation& operation, DType dtype, int64_t m, int64_t n) {
  return Generator{}.inputs(operation, input_layouts(operation, dtype, {2}, m, n, 3));
}

// With the `Param`s that take other LAPACK routines.
std::vector<Operation> operations() {
  std::vector<Operation> list = all_operations();
  list.push_back(Operation::of<SVD>({.subset_by_index = {{1, 2}}}));
  list.push_back(Operation::of<Polar>({.nearest_rotation = true}));
  return list;
}

LADNN_TEST(Host, Memory, ExecAllocatesNothing) {
  const int64_t at_start = allocations;
  gaussian(all_operations().front(), DType::Float32, 3, 3);
  if (allocations == at_start) return skip("a sanitizer has taken over malloc");
  target.device.handle().prepare();
  for (const Operation& operation : operations()) {
    for (const DType dtype : {DType::Float32, DType::Complex128, DType::Float16}) {
      for (const int64_t n : {3, 70}) {
        const Context context(operation.to_string());
        const auto opr = operation.create(target.device.handle());
        const GuardedCall call(target.device, *opr, gaussian(operation, dtype, n, n));
        call.upload();
        const int64_t before = allocations;
        is_watching = true;
        target.device.exec(*opr, call.arguments());
        is_watching = false;
        expect_equal(allocations - before, 0);
      }
    }
  }
}

// OpenBLAS reads past the end of some arrays, which guard bytes cannot show.
LADNN_TEST(Host, Memory, PageAfterTheWorkspaceIsNotRead) {
  constexpr size_t kUsable = size_t{64} << 20;
  const size_t page = sysconf(_SC_PAGESIZE);
  auto* mapped = static_cast<char*>(
      mmap(nullptr, kUsable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  expect_equal(mprotect(mapped, kUsable, PROT_READ | PROT_WRITE), 0);
  for (const Operation& operation : operations()) {
    for (const auto& [m, n] : {std::pair{8, 8}, {64, 32}, {96, 96}}) {
      const auto opr = operation.create(target.device.handle());
      GuardedCall call(target.device, *opr, gaussian(operation, DType::Complex64, m, n));
      const HostTensors wanted = call.run();
      Arguments arguments = call.arguments();
      arguments.workspace.ptr = mapped + kUsable - arguments.workspace.size;
      call.upload();
      target.device.exec(*opr, arguments);
      LADNN_EXPECT(same_bits(call.download(), wanted));
    }
  }
  munmap(mapped, kUsable + page);
}

}  // namespace
}  // namespace ladnn::test

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
// Both `new` and LAPACKE allocate through here.
extern "C" void* __libc_malloc(size_t size);  // NOLINT(readability-identifier-naming)
extern "C" LADNN_API void* malloc(size_t size) noexcept {
  using namespace ladnn::test;
  if (!is_watching || !is_in_openblas(__builtin_return_address(0))) ++allocations;
  return __libc_malloc(size);
}
#endif
