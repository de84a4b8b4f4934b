// Pivots and pointer arrays, in the forms that vendor routines take and give.
#pragma once

#include "cuda/staging/status.h"

namespace ladnn::cuda::staging {

/// Packs a caller's pivots. One outside 1...n is reported and becomes a swap of a row with itself.
/// `Index` is int32_t or int64_t.
template <class Index>
void load_pivots(const CudaBackend& backend, const Matrices<const int32_t>& from, Index* to,
                 const Status& status);

void narrow_pivots(const CudaBackend& backend, const int64_t* from, int32_t* to, int64_t count);

/// Writes the address of each matrix.
void list_addresses(const CudaBackend& backend, const Operand& matrices, void** addresses);

}  // namespace ladnn::cuda::staging
