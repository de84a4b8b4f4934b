// What a backend supplies for each way of computing an operator.
#pragma once

#include "common/problem.h"
#include "common/workspace_bundle.h"

namespace ladnn {

/// The batch sizes at which an algorithm is the default, inclusive.
struct BatchRange {
  int64_t min = 1, max = INT64_MAX;
  bool contains(int64_t batch) const { return min <= batch && batch <= max; }
};
inline constexpr BatchRange kAlwaysPreferred{}, kNeverPreferred{1, 0};

struct Algorithm {
  struct Functions {
    /// Why it cannot run matrices of this size, type or `Param`, or null.
    const char* (*decline)(const Problem&);
    /// Where no algorithm is preferred, the first that applies is the default.
    BatchRange (*preferred)(const Problem&);
    /// Whether it loads and stores 16-bit operands itself, rather than getting widened copies.
    bool (*converts)(const Problem&);
    /// Must take no less for a larger batch.
    void (*lay_out)(const Problem&, WorkspaceBundle&);
    void (*run)(const Problem&, WorkspaceBundle&);
  };

  const char* name;
  Attribute attributes;
  std::array<Functions, 4> by_dtype;

  const Functions& of(const Problem& problem) const {
    return by_dtype[static_cast<size_t>(problem.dtype)];
  }
};

using Algorithms = std::vector<Algorithm>;

/// Calls `f` with a value of the element type, where `Complex` is the backend's complex template.
template <template <class> class Complex, class F>
decltype(auto) dispatch_dtype(DType dtype, F&& f) {
  if (dtype == DType::Float32) return f(float{});
  if (dtype == DType::Float64) return f(double{});
  if (dtype == DType::Complex64) return f(Complex<float>{});
  return f(Complex<double>{});
}

/// Adapts a class to the functions of an `Algorithm`. `Impl` has
///   - a constructor from `(const Problem&, WorkspaceBundle&)` that takes its workspace and does no
///     other work, and a `run()`; or, if it needs no workspace, `static void run(const Problem&)`;
///   - optionally, static `decline`, `preferred` and `converts` as in `Algorithm`.
template <class Impl>
struct TypedAlgorithm {
  static constexpr bool kTakesWorkspace =
      std::is_constructible_v<Impl, const Problem&, WorkspaceBundle&>;

  static const char* decline(const Problem& problem) {
    if constexpr (requires { Impl::decline(problem); }) {
      return Impl::decline(problem);
    } else {
      return nullptr;
    }
  }
  static BatchRange preferred(const Problem& problem) {
    if constexpr (requires { Impl::preferred(problem); }) {
      return Impl::preferred(problem);
    } else {
      return kAlwaysPreferred;
    }
  }
  static bool converts(const Problem& problem) {
    if constexpr (requires { Impl::converts(problem); }) {
      return Impl::converts(problem);
    } else {
      return false;
    }
  }
  static void lay_out(const Problem& problem, WorkspaceBundle& bundle) {
    if constexpr (kTakesWorkspace) [[maybe_unused]]
      const Impl impl(problem, bundle);
  }
  static void run(const Problem& problem, WorkspaceBundle& bundle) {
    if constexpr (kTakesWorkspace) {
      Impl(problem, bundle).run();
    } else {
      Impl::run(problem);
    }
  }
};

template <template <class> class Impl, template <class> class Complex>
Algorithm make_algorithm(const char* name, Attribute attributes) {
  const auto typed = []<class Typed>(TypedAlgorithm<Typed> adapter) {
    return Algorithm::Functions{adapter.decline, adapter.preferred, adapter.converts,
                                adapter.lay_out, adapter.run};
  };
  return {name,
          attributes,
          {typed(TypedAlgorithm<Impl<float>>{}), typed(TypedAlgorithm<Impl<double>>{}),
           typed(TypedAlgorithm<Impl<Complex<float>>>{}),
           typed(TypedAlgorithm<Impl<Complex<double>>>{})}};
}

}  // namespace ladnn
