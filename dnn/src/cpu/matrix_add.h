#pragma once

#include "common/algorithm.h"

namespace ladnn::cpu {

Algorithms matrix_add_algorithms();

}  // namespace ladnn::cpu
