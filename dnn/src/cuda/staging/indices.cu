// A thread for each pivot or address.
#include "cuda/staging/indices.h"

#include "cuda/launch.cuh"
#include "cuda/staging/status.cuh"

namespace ladnn::cuda::staging {
namespace {

constexpr int kThreads = 128;

Grid grid_of(int64_t count) { return {ceil_div(count, kThreads), kThreads}; }
LADNN_DEVICE int64_t item_index() { return int64_t{block_index()} * kThreads + thread_index(); }

template <class Index>
__global__ void check_pivots(Matrices<const int32_t> from, Index* to, uint32_t* ranks,
                             int64_t count) {
  const int64_t item = item_index(), matrix = item / from.cols, row = item % from.cols;
  if (item >= count) return;
  const int32_t pivot = from.at(matrix)[from.offset(0, row)];
  const bool in_range = pivot >= 1 && pivot <= from.cols;
  if (!in_range) report(ranks + matrix, Fault::BadPivot);
  to[item] = static_cast<Index>(in_range ? pivot : row + 1);
}

__global__ void narrow(const int64_t* from, int32_t* to, int64_t count) {
  if (const int64_t item = item_index(); item < count) to[item] = static_cast<int32_t>(from[item]);
}

__global__ void write_addresses(char* first, Batch batch, int64_t element_size, void** addresses) {
  const int64_t item = item_index();
  if (item < batch.size()) addresses[item] = first + batch.offset(item) * element_size;
}

}  // namespace

template <class Index>
void load_pivots(const CudaBackend& backend, const Matrices<const int32_t>& from, Index* to,
                 const Status& status) {
  const int64_t count = from.batch.size() * from.cols;
  launch(backend, check_pivots<Index>, grid_of(count), from, to, status.ranks, count);
}
template void load_pivots(const CudaBackend&, const Matrices<const int32_t>&, int32_t*,
                          const Status&);
template void load_pivots(const CudaBackend&, const Matrices<const int32_t>&, int64_t*,
                          const Status&);

void narrow_pivots(const CudaBackend& backend, const int64_t* from, int32_t* to, int64_t count) {
  launch(backend, narrow, grid_of(count), from, to, count);
}

void list_addresses(const CudaBackend& backend, const Operand& matrices, void** addresses) {
  const Batch& batch = matrices.matrices.batch;
  launch(backend, write_addresses, grid_of(batch.size()),
         static_cast<char*>(matrices.matrices.data), batch,
         static_cast<int64_t>(matrices.element_size), addresses);
}

}  // namespace ladnn::cuda::staging
