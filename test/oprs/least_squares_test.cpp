#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps =
    register_sweeps<LeastSquares>({{}, {.rcond = 0.3}}, {.built_on_others = true});

}  // namespace
}  // namespace ladnn::test
