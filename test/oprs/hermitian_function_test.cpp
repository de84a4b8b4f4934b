#include "harness/sweep.h"

namespace ladnn::test {
namespace {

using enum HermitianFunctionParam::Function;

[[maybe_unused]] const bool kSweeps =
    register_sweeps<HermitianFunction>({{},
                                        {.function = Log, .upper = true},
                                        {.function = Exp},
                                        {.function = Power, .exponent = -0.25, .floor = 0x1p-10},
                                        {.function = Power, .exponent = 1.5, .upper = true},
                                        {.function = Power, .exponent = 3},
                                        {.function = Power, .exponent = -1},
                                        {.function = Sqrt, .floor = 0}},
                                       {.built_on_others = true});

}  // namespace
}  // namespace ladnn::test
