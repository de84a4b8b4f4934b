// The emulator runs the project's own kernels only, with OpenBLAS for cuBLAS's products.
#include <cblas.h>

#include "cuda/product.h"

namespace ladnn::cuda {
namespace {

CBLAS_TRANSPOSE operation(Op op) {
  if (op == Op::None) return CblasNoTrans;
  return op == Op::Transpose ? CblasTrans : CblasConjTrans;
}

template <class T>
void multiply_one(const Gemm& g, int64_t index) {
  const auto at = [&](const Gemm::Factor& factor) {
    return static_cast<T*>(const_cast<void*>(factor.data)) + index * factor.stride;
  };
  const auto call = [&](auto gemm, auto alpha, auto beta) {
    gemm(CblasColMajor, operation(g.a.op), operation(g.b.op), g.m, g.n, g.k, alpha, at(g.a),
         g.a.leading, at(g.b), g.b.leading, beta, at(g.c), g.c.leading);
  };
  const T alpha = lanes::constant<T>(g.alpha), beta = lanes::constant<T>(g.beta);
  if constexpr (lanes::kIsComplex<T>) {
    call(sizeof(T) == 8 ? cblas_cgemm : cblas_zgemm, &alpha, &beta);
  } else if constexpr (sizeof(T) == 4) {
    call(cblas_sgemm, alpha, beta);
  } else {
    call(cblas_dgemm, alpha, beta);
  }
}

struct OpenBlas final : Blas {
  explicit OpenBlas(cudaStream_t stream) : stream(stream) {}

  void multiply(const Gemm& gemm) const override {
    emulator::queue(stream, [gemm] {
      dispatch_dtype<lanes::Complex>(gemm.dtype, [&]<class T>(T) {
        for (int64_t i = 0; i < gemm.count; ++i) multiply_one<T>(gemm, i);
      });
    });
  }

  cudaStream_t stream;
};

}  // namespace

std::unique_ptr<Blas> Blas::open(const Problem& problem, void* /*scratch*/) {
  return std::make_unique<OpenBlas>(backend_of(problem).stream());
}

void CudaBackend::add_vendor_algorithms() {}
void CudaBackend::prepare() {}

}  // namespace ladnn::cuda
