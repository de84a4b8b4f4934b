#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps =
    register_sweeps<GeneralizedEigh>({{},
                                      {.upper = true, .compute_v = false},
                                      {.upper = true, .subset_by_index = {{1, 2}}},
                                      {.compute_v = false, .subset_by_index = {{4, kLast}}}},
                                     {.built_on_others = true});

}  // namespace
}  // namespace ladnn::test
