#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace ladnn {

/// What an algorithm promises; combine with `|`.
enum class Attribute : unsigned {
  NONE = 0,
  CAPTURABLE = 1,       ///< never blocks the host; safe in a CUDA graph
  BATCH_INVARIANT = 2,  ///< a matrix gives the same bits at any batch size and position
};

constexpr Attribute operator|(Attribute a, Attribute b) {
  return static_cast<Attribute>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}
constexpr Attribute operator&(Attribute a, Attribute b) {
  return static_cast<Attribute>(static_cast<unsigned>(a) & static_cast<unsigned>(b));
}
constexpr bool contains(Attribute set, Attribute wanted) { return (set & wanted) == wanted; }

struct AlgorithmInfo {
  std::string name;
  Attribute attributes{};
  /// What `get_workspace_in_bytes` gives with this algorithm pinned.
  size_t workspace_in_bytes = 0;
};

struct ExecutionPolicy {
  /// A name from `get_all_algorithms_info`, or empty for the default.
  std::string algorithm = {};
  Attribute required{};
  size_t workspace_limit = SIZE_MAX;
};

}  // namespace ladnn
