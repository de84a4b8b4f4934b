#include "harness/sweep.h"

#include <algorithm>

namespace ladnn::test {
namespace {

using Shapes = std::initializer_list<std::pair<int64_t, int64_t>>;

class Sweep {
 public:
  Sweep(const Target& target, const std::vector<Operation>& variants, bool sparing)
      : target_(target),
        variants_(variants),
        sparing_(sparing),
        turn_(static_cast<size_t>(target.dtype)) {}

  void small_sizes() {
    for (const int64_t n : {1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 16, 17, 24, 25, 31, 32}) {
      check(variants_[0], kMixedPeriod + n % 3, n, n, 1 + n % 2);
      if (variants_.size() > 1 && n % 4 != 1) check(next(), kMixedPeriod, n, n, 2 - n % 2);
    }
  }

  void large_sizes() {
    check(next(), kMixedPeriod, 33, 33, 2);
    check(next(), kMixedPeriod, 65, 65, 3);
    check(variants_[0], 2, 130, 130, 5, Kind::Gaussian);
    for (const Operation& variant : variants_) check(variant, 2, 34, 34, 2, Kind::Gaussian);
  }

  void every_param() {
    for (const Operation& variant : variants_) {
      for (const int64_t n : {1, 3, 6, 11}) check(variant, kMixedPeriod, n, n, 3);
      check(variant, 3, 19, 19, 3, Kind::Gaussian);
      for (const auto& [m, n] : Shapes{{4, 2}, {2, 4}, {10, 6}, {6, 10}}) {
        if (takes(m, n)) check(variant, kMixedPeriod, m, n, 3);
      }
    }
  }

  void rectangular() {
    both_ways({{2, 1},
               {3, 2},
               {4, 1},
               {4, 3},
               {5, 3},
               {8, 2},
               {8, 7},
               {9, 4},
               {16, 5},
               {17, 9},
               {32, 1},
               {32, 3},
               {20, 16},
               {32, 17}});
  }
  void large_rectangular() { both_ways({{33, 2}, {60, 3}, {40, 33}, {125, 10}}); }

  // Past what a warp, and then a block, holds of one column.
  void very_rectangular() {
    for (const auto& [m, n] : Shapes{{300, 70}, {600, 37}, {1030, 18}, {8300, 3}}) {
      // A square factor of the tallest would take the Checker over 10 GB.
      const bool thin_only =
          (m > 2000 && variants_[0].is<SVD, QR>()) || (m > 500 && variants_[0].is<Polar>());
      check(thin_only ? variants_[0] : next(), 1, m, n, 2, Kind::Gaussian);
      if (takes(n, m) && m < 1000) check(next(), 1, n, m, 2, Kind::Gaussian);
    }
  }

  void right_hand_sides() {
    for (const int64_t n : {1, 2, 4, 7, 16, 32}) {
      for (const int64_t r : {1, 2, 3, 5, 33}) check(next(), kMixedPeriod, n, n, r);
      check(next(), 3, n, n, 300, Kind::Gaussian);
    }
    for (const int64_t r : {1, 300}) check(next(), 2, 33, 33, r, Kind::Gaussian);
    check(next(), kMixedPeriod, 40, 40, 7);
    for (const int64_t r : {1, 37}) check(next(), 1, 131, 131, r, Kind::Gaussian);
    for (const Operation& variant : variants_) check(variant, 1, 70, 70, 6, Kind::Gaussian);
  }

  // Around the number of matrices that a warp or a block takes.
  void batch_sizes() {
    for (const auto& [n, batch] :
         Shapes{{2, 257}, {3, 1}, {3, 130}, {4, 64}, {8, 1}, {8, 67}, {15, 33}, {32, 1}}) {
      check(next(), batch, n, n, 1, n < 15 ? Kind::Mixed : Kind::Gaussian);
    }
  }

  void strided() {
    for (const auto& [m, n] : Shapes{{3, 3}, {4, 2}, {8, 8}, {6, 9}, {18, 18}, {33, 33}}) {
      for (const View view : kViews) {
        if (m != n && !takes(m, n)) continue;
        const Operation& variant = next();
        auto layouts = input_layouts(variant, target_.dtype, {m < 10 ? kMixedPeriod : 2}, m, n, 2);
        for (TensorLayout& layout : layouts) layout = with_view(layout, view);
        check(variant, layouts, m < 10 ? Kind::Mixed : Kind::Gaussian);
      }
    }
  }

  void batch_axes() {
    for (const int64_t n : {3, 10, 33}) {
      const Operation& variant = next();
      check(variant, input_layouts(variant, target_.dtype, {}, n, n), Kind::Gaussian);
      // No two axes merge, and one repeats its matrices.
      auto layouts = input_layouts(variant, target_.dtype, {2, 1, 3, 2}, n, n, 2);
      for (TensorLayout& layout : layouts) layout.stride[2] = 0;
      check(variant, layouts, Kind::Gaussian);
    }
  }

  void broadcast() {
    using Batch = std::vector<int64_t>;
    const std::vector<std::pair<Batch, Batch>> batches{{{}, {kMixedPeriod}},
                                                       {{kMixedPeriod}, {}},
                                                       {{3, 1}, {2}},
                                                       {{3}, {2, 1}},
                                                       {{2, 1, 2}, {2, 1}}};
    for (const int64_t n : {2, 4, 9, 32, 33}) {
      for (const auto& [first, last] : batches) {
        if (n > 9 && first.size() + last.size() != 3) continue;
        const Operation& variant = next();
        const int64_t r = 1 + std::ssize(first);
        auto layouts = input_layouts(variant, target_.dtype, first, n, n, r);
        layouts.back() = input_layouts(variant, target_.dtype, last, n, n, r).back();
        check(variant, layouts, Kind::Mixed);
      }
    }
  }

 private:
  // The variants take turns, starting elsewhere for each type.
  const Operation& next() { return variants_[turn_++ * kStep % variants_.size()]; }
  static constexpr size_t kStep = 7;

  bool takes(int64_t m, int64_t n) const {
    return variants_[0].signature().inputs[0].axes != "nn" &&
           (m >= n || !variants_[0].is<HouseholderProduct>());
  }

  void check(const Operation& variant, int64_t batch, int64_t m, int64_t n, int64_t r,
             Kind kind = Kind::Mixed) {
    check(variant, input_layouts(variant, target_.dtype, {batch}, m, n, r), kind);
  }

  void check(const Operation& variant, std::span<const TensorLayout> layouts, Kind kind) {
    // The extra step keeps a type from always meeting the same one of four views.
    const size_t owner = (problems_ + problems_ / 4) % 4;
    ++problems_;
    if (sparing_ && owner != static_cast<size_t>(target_.dtype)) return;
    constexpr int64_t kLargestRepeated = 13;
    const int64_t last_cols = layouts.back().shape[layouts.back().ndim - 1];
    const int64_t* sides = layouts[0].shape + layouts[0].ndim - 2;
    AnyChecker(target_, variant.fitted_to(std::min(sides[0], sides[1])))
        .set_generator(kind)
        .set_single_run(sparing_ && std::max({sides[0], sides[1], last_cols}) > kLargestRepeated)
        .execl(layouts);
  }

  void both_ways(Shapes shapes) {
    for (const auto& [m, n] : shapes) {
      check(next(), kMixedPeriod, m, n, 2);
      if (takes(n, m)) check(next(), kMixedPeriod, n, m, 2);
      ++turn_;
    }
  }

  const Target& target_;
  const std::vector<Operation>& variants_;
  bool sparing_;
  size_t turn_, problems_ = 0;
};

// A GPU runs what the emulator does, and the CPU backend has the naive algorithms too.
bool is_covered_elsewhere(const Target& target) {
  return gpu::is_emulated() || target.device.handle().type() == HandleType::NAIVE;
}

}  // namespace

TensorLayout with_view(TensorLayout layout, View view) {
  const int last = layout.ndim - 1;
  if (view == View::Transposed && last == 2) {
    layout.stride[1] = 1;
    layout.stride[2] = layout.shape[1];
  }
  for (int axis = 0; axis <= last; ++axis) {
    int64_t& stride = layout.stride[axis];
    if (view == View::EverySecondRow && axis < 2) stride *= 2;
    if (view == View::Reversed) stride = -stride;
    if (view == View::BatchInnermost) stride = axis == 0 ? 1 : stride * layout.shape[0];
  }
  return layout;
}

bool register_sweeps(const std::vector<Operation>& variants, const SweepOptions& options) {
  const Signature& signature = variants[0].signature();
  const auto add = [&](const char* name, void (Sweep::*sweep)()) {
    register_test(
        options.suite.empty() ? std::string(signature.name) : options.suite, name, Scope::EveryType,
        [=](const Target& target) {
          (Sweep(target, variants, options.built_on_others && is_covered_elsewhere(target)).*
           sweep)();
        });
  };
  add("SmallSizes", &Sweep::small_sizes);
  add("LargeSizes", &Sweep::large_sizes);
  add("BatchSizes", &Sweep::batch_sizes);
  add("BatchAxes", &Sweep::batch_axes);
  add("Strided", &Sweep::strided);
  if (variants.size() > 1) add("EveryParam", &Sweep::every_param);
  if (signature.inputs[0].axes != "nn") {
    add("Rectangular", &Sweep::rectangular);
    add("LargeRectangular", &Sweep::large_rectangular);
    add("VeryRectangular", &Sweep::very_rectangular);
  }
  // Another matrix's tau does not make reflectors unitary, so that operator has its own test.
  if (signature.inputs.size() > 1 && !variants[0].is<HouseholderProduct>()) {
    add("Broadcast", &Sweep::broadcast);
  }
  if ((signature.inputs.end() - 1)->axes.find('r') != std::string_view::npos) {
    add("RightHandSides", &Sweep::right_hand_sides);
  }
  return true;
}

}  // namespace ladnn::test
