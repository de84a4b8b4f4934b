#include "cuda/spectral/schedule.h"

#include <gtest/gtest.h>

namespace ladnn::cuda::spectral {
namespace {

void expect_stages_fit(const DeviceLimits& limits, Form form, int element_size, int rows,
                       int cols) {
  for (const int count : {1, 2, 5, 300}) {
    const Schedule schedule(limits, form, element_size, rows, cols, count);
    for (int first = 0; schedule.is_possible() && first < cols;) {
      const Stage stage = schedule.stage_from(first);
      ASSERT_LE(stage.shared_bytes, static_cast<size_t>(limits.shared_bytes_per_block))
          << count << " of " << rows << " x " << cols << ", " << element_size
          << " bytes each, from " << first;
      first += stage.steps;
    }
  }
}

TEST(Schedule, EveryStageFitsSharedMemory) {
  const DeviceLimits h100{132, 227 * 1024}, a100{108, 163 * 1024}, small{82, 99 * 1024};
  // More blocks than the fewest that fit need a longer scratch, yet no fewer columns each.
  expect_stages_fit(h100, Form::Bidiagonal, 8, 1261, 1190);
  for (const DeviceLimits& limits : {h100, a100, small}) {
    for (const int element_size : {4, 8, 16}) {
      for (int cols = 33; cols < 3000; cols += 1 + cols / 100) {
        expect_stages_fit(limits, Form::Tridiagonal, element_size, cols, cols);
        for (const int extra : {0, 1, 71, cols / 2}) {
          expect_stages_fit(limits, Form::Bidiagonal, element_size, cols + extra, cols);
        }
      }
    }
  }
}

}  // namespace
}  // namespace ladnn::cuda::spectral
