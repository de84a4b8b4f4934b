#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps =
    register_sweeps<SVD>({{}, {.full_matrices = true}, {.compute_uv = false}});

[[maybe_unused]] const bool kSubsetSweeps =
    register_sweeps<SVD>({{.subset_by_index = {{1, 2}}},
                          {.subset_by_index = {{kLast, kLast}}},
                          {.subset_by_index = {{0, 0}}},
                          {.compute_uv = false, .subset_by_index = {{2, 20}}},
                          {.subset_by_index = {{4, kLast}}}},
                         {.suite = "SVDSubset", .built_on_others = true});

LADNN_TEST(EveryType, SVD, SignsOfAKnownMatrix) {
  Checker<SVD>(target)
      .set_expectation([](const Outcome& outcome) {
        const Item item = outcome.item();
        expect_near(item.out[0], {{0, 1}, {1, 0}, {0, 0}}, 1e-6);
        expect_near(item.out[1], {{3, 2}}, 1e-6);
        expect_near(item.out[2], {{-1, 0}, {0, 1}}, 1e-6);
      })
      .execm({Matrix{{0, 2}, {-3, 0}, {0, 0}}});
}

LADNN_TEST(Float32, SVD, SignsOfLongColumns) {
  Checker<SVD>(target).set_generator(Kind::Gaussian).set_single_run().execs({{1, 4100, 8}});
}

LADNN_TEST(EveryType, SVD, FullMatricesMeansNothingWithoutVectors) {
  Checker<SVD>(target)
      .set_param({.full_matrices = true, .compute_uv = false})
      .execs({{kMixedPeriod, 7, 3}});
}

}  // namespace
}  // namespace ladnn::test
