#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps =
    register_sweeps<Polar>({{}, {.left = true}, {.compute_h = false}}, {.built_on_others = true});

[[maybe_unused]] const bool kRotationSweeps =
    register_sweeps<Polar>({{.nearest_rotation = true},
                            {.nearest_rotation = true, .left = true},
                            {.nearest_rotation = true, .compute_h = false}},
                           {.suite = "NearestRotation", .built_on_others = true});

}  // namespace
}  // namespace ladnn::test
