// One composition serves several named algorithms, which differ only in what they nest.
#pragma once

#include "common/plan.h"
#include "cuda/backend.h"
#include "cuda/crossovers.h"

namespace ladnn::cuda::composed {

inline BatchRange never(const Problem& /*problem*/) { return kNeverPreferred; }

struct Route {
  const char* name;
  /// The algorithms pinned for the first and second nested operators; empty for their defaults.
  std::string_view first = {}, second = {};
  /// A route that is never preferred is still the default where no earlier algorithm applies.
  BatchRange (*preferred)(const Problem&) = never;
  /// Claimed, and so required of the nested algorithms.
  Attribute attributes = Attribute::CAPTURABLE;
};

/// The route through the nested operators' defaults, and the one that keeps to invariant ones.
constexpr Route by_default(const char* name) {
  return {.name = name, .preferred = crossovers::when_large};
}
constexpr Route invariant(const char* name, BatchRange (*preferred)(const Problem&) = never) {
  return {.name = name,
          .preferred = preferred,
          .attributes = Attribute::CAPTURABLE | Attribute::BATCH_INVARIANT};
}

/// For an invariant route that stands in where a small kernel declines.
inline BatchRange when_small(const Problem& problem) {
  return problem.max_side() <= crossovers::kLargestSmallSide ? kAlwaysPreferred : kNeverPreferred;
}

inline bool is_invariant(const Route& route) {
  return contains(route.attributes, Attribute::BATCH_INVARIANT);
}

template <template <class> class Composition, const Route& Taken>
struct Routed {
  template <class T>
  struct Impl : Composition<T> {
    Impl(const Problem& problem, WorkspaceBundle& bundle)
        : Composition<T>(problem, bundle, Taken) {}
    static BatchRange preferred(const Problem& problem) { return Taken.preferred(problem); }
  };
};

/// `Composition<T>` is built from a problem, a bundle and a route.
template <template <class> class Composition, const Route&... Routes>
Algorithms along() {
  return {algorithm<Routed<Composition, Routes>::template Impl>(Routes.name, Routes.attributes)...};
}

/// Each matrix of a broadcast input once.
template <class T>
Matrices<T> distinct(const Matrices<T>& input) {
  return input.with_batch(input.batch.distinct());
}
/// The reverse, for what was made from those.
template <class T>
Matrices<T> for_all(const Matrices<T>& made, const Problem& problem) {
  return made.with_batch(made.batch.broadcast_to(problem.batch()));
}

/// An `info` operand; `data` may be null.
inline Matrices<int32_t> info_operand(int32_t* data, const Batch& batch) {
  return Matrices<int32_t>::row_major(data, 1, 1, batch);
}

}  // namespace ladnn::cuda::composed
