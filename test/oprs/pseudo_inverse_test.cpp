#include "harness/sweep.h"

namespace ladnn::test {
namespace {

[[maybe_unused]] const bool kSweeps = register_sweeps<PseudoInverse>(
    {{}, {.rcond = 0.01}, {.compute_inverse = false}}, {.built_on_others = true});

}  // namespace
}  // namespace ladnn::test
