#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps = register_sweeps<Eigh>(
    {{}, {.upper = true}, {.compute_v = false}, {.upper = true, .compute_v = false}});

[[maybe_unused]] const bool kSubsetSweeps =
    register_sweeps<Eigh>({{.subset_by_index = {{1, 2}}},
                           {.upper = true, .subset_by_index = {{kLast, kLast}}},
                           {.subset_by_index = {{0, 0}}},
                           {.compute_v = false, .subset_by_index = {{2, 20}}},
                           {.subset_by_index = {{4, kLast}}}},
                          {.suite = "EighSubset", .built_on_others = true});

LADNN_TEST(EveryType, Eigh, FirstOfEqualComponentsIsPositive) {
  Checker<Eigh>(target)
      .set_expectation([](const Outcome& outcome) {
        const Item item = outcome.item();
        expect_near(item.out[0], {{1, 3}}, 1e-6);
        expect_near(item.out[1], std::sqrt(0.5L) * Matrix{{1, 1}, {-1, 1}}, 1e-6);
      })
      .execm({Matrix{{2, 1}, {1, 2}}});
}

}  // namespace
}  // namespace ladnn::test
