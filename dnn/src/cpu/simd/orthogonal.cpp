#include "cpu/simd/kernel.h"
#include "lanes/looped/eigh.h"
#include "lanes/looped/qr.h"
#include "lanes/looped/svd.h"

namespace ladnn::cpu {

LADNN_KERNELS(QR);
LADNN_KERNELS(HouseholderApply);
LADNN_KERNELS(Eigh);
LADNN_KERNELS(SVD);

}  // namespace ladnn::cpu
