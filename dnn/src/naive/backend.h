#pragma once

#include "common/backend.h"

namespace ladnn::naive {

/// The reference: LAPACK, one matrix at a time.
class NaiveBackend : public Backend {
 public:
  NaiveBackend();
  HandleType type() const final { return HandleType::NAIVE; }
};

}  // namespace ladnn::naive
