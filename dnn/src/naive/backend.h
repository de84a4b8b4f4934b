#pragma once

#include "common/backend.h"

namespace ladnn::naive {

/// The reference: LAPACK, one matrix at a time.
class NaiveBackend : public Backend {
 public:
  explicit NaiveBackend(HandleType type);
  HandleType type() const final { return type_; }

 private:
  HandleType type_;
};

}  // namespace ladnn::naive
