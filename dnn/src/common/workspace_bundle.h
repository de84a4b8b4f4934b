#pragma once

#include <cstddef>
#include <cstdint>

namespace ladnn {

/// Carves a workspace into aligned arrays. An algorithm's constructor makes the same `take` calls
/// for the size query, where they give null, as for `exec`, so the two cannot disagree.
class WorkspaceBundle {
 public:
  static constexpr size_t kAlignment = 256;

  WorkspaceBundle() = default;
  explicit WorkspaceBundle(void* base) : base_(static_cast<char*>(base)) {
    if (base_) base_ += -reinterpret_cast<uintptr_t>(base_) % kAlignment;
  }

  /// An array of as many elements as the product of `counts`.
  template <class T, class... Counts>
  T* take(Counts... counts) {
    constexpr size_t kLargest = size_t{1} << 62;
    size_t bytes = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer
    if ((__builtin_mul_overflow(bytes, counts, &bytes) || ...) || bytes > kLargest - used_) {
      refuse("its workspace size overflows");
      return nullptr;
    }
    char* start = base_ ? base_ + used_ : nullptr;
    used_ += (bytes + kAlignment - 1) / kAlignment * kAlignment;
    return reinterpret_cast<T*>(start);
  }

  /// Says that the problem passes a limit. The planner then tries fewer matrices at a time, and
  /// gives `reason` to the caller if one matrix is too many.
  void refuse(const char* reason) { refusal_ = refusal_ ? refusal_ : reason; }
  const char* refusal() const { return refusal_; }

  /// Includes the slack that lets the caller's pointer have any alignment.
  size_t size_in_bytes() const { return used_ ? used_ + kAlignment - 1 : 0; }

 private:
  char* base_ = nullptr;
  size_t used_ = 0;
  const char* refusal_ = nullptr;
};

}  // namespace ladnn
