#include "naive/backend.h"

namespace ladnn::naive {

NaiveBackend::NaiveBackend(HandleType type) : type_(type) {}

}  // namespace ladnn::naive
