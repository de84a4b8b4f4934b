#include "cpu/simd/kernel.h"
#include "lanes/looped/cholesky.h"
#include "lanes/looped/solve.h"

namespace ladnn::cpu {

LADNN_KERNELS(Cholesky);
LADNN_KERNELS(LU);
LADNN_KERNELS(Det);
LADNN_KERNELS(Solve);
LADNN_KERNELS(TriangularSolve);

}  // namespace ladnn::cpu
