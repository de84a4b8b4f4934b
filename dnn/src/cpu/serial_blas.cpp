#include "cpu/serial_blas.h"

#include <pthread.h>

#include <mutex>

#include "naive/lapack_api.h"

namespace ladnn::cpu {
namespace {

std::mutex mutex;
int holders = 0;
// The count to put back, or 0 if it has not been changed.
int saved_threads = 0;

// A child has none of the threads that held OpenBLAS; its next holder puts the count back.
[[maybe_unused]] const int kForkHandler =
    pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                   [] {
                     holders = 0;
                     mutex.unlock();
                   });

}  // namespace

SerialBlas::SerialBlas() {
  const std::scoped_lock lock(mutex);
  ++holders;
  if (const int threads = LADNN_LAPACK(openblas_get_num_threads)(); threads > 1) {
    saved_threads = threads;
    LADNN_LAPACK(openblas_set_num_threads)(1);
  }
}

SerialBlas::~SerialBlas() {
  const std::scoped_lock lock(mutex);
  if (--holders > 0 || saved_threads == 0) return;
  LADNN_LAPACK(openblas_set_num_threads)(saved_threads);
  saved_threads = 0;
}

}  // namespace ladnn::cpu
