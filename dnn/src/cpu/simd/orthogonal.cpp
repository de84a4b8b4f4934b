#include "cpu/simd/kernel.h"
#include "lanes/looped/functions.h"
#include "lanes/looped/generalized_eigh.h"
#include "lanes/looped/qr.h"

namespace ladnn::cpu {

LADNN_KERNELS(QR);
LADNN_KERNELS(HouseholderApply);
LADNN_KERNELS(Eigh);
LADNN_KERNELS(SVD);
LADNN_KERNELS(GeneralizedEigh);
LADNN_KERNELS(HermitianFunction);
LADNN_KERNELS(Polar);

}  // namespace ladnn::cpu
