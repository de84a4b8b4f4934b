#include "targets.h"

#include <sstream>

#include "host/table.h"
#include "subjects.h"
#include "targets_csv.h"

namespace ladnn::bench {
namespace {

constexpr double kMemoryMargin = 1.25, kLargestLoss = 1.1, kLargestCliff = 1.2;
constexpr double kLargestHostOverheadUs = 3;
/// Multiples of the Float32 target time, in the order of `DType`.
constexpr std::array kTypeFactors{1.0, 2.5, 3.0, 6.0};

std::vector<Target> read_targets() {
  std::istringstream text(kTargetsCsv);
  std::vector<Target> targets;
  std::string line;
  std::getline(text, line);
  while (std::getline(text, line)) {
    std::istringstream fields(line);
    const auto word = [&] {
      std::string field;
      std::getline(fields, field, ',');
      return field;
    };
    const auto number = [&] { return std::stod(word().insert(0, 1, '0')); };
    const auto count = [&] { return static_cast<int64_t>(number()); };
    targets.push_back({word(), count(), count(), count(), number(), word(), number(), number()});
  }
  return targets;
}

std::optional<Target> tall_target_of(const Cell& cell) {
  struct Tall {
    int64_t batch, m, n;
    double ratio;
  };
  constexpr Tall kTallQR[] = {{10'000, 256, 32, 5}, {1000, 60, 3, 5}, {1, 1'000'000, 16, 2}};
  if (cell.subject != &find_subject("qr") || cell.dtype != DType::Float32) return {};
  for (const auto& [batch, m, n, ratio] : kTallQR) {
    if (cell.batch == batch && cell.m == m && cell.n == n) return Target{"qr", n, batch, 0, ratio};
  }
  return {};
}

std::optional<Target> target_of(const Cell& cell) {
  if (cell.backend != HandleType::CUDA || cell.variant != 0 || cell.has_16_bits() ||
      cell.spectrum != Spectrum::Gaussian || cell.storage != Storage::RowMajor) {
    return {};
  }
  if (cell.m != cell.n) return tall_target_of(cell);
  for (const Target& target : targets_of(*cell.subject)) {
    if (target.n == cell.n && target.batch == cell.batch && target.rhs == cell.rhs) return target;
  }
  return {};
}

/// A framework's recorded time always stands. The vendor's stands in for a race that did not run.
Measurement::Route best_rival(const Cell& cell, const Measurement& measured, const Target& target) {
  Measurement::Route best = measured.rivals.empty() ? Measurement::Route{} : measured.rivals[0];
  const bool single = cell.dtype == DType::Float32;
  double recorded = single ? target.rival_us_f32 : 0;
  if (cell.dtype == DType::Float64 && target.rival != "gesvda") recorded = target.rival_us_f64;
  const bool is_framework = target.rival.starts_with("torch") || target.rival == "jax";
  if (recorded > 0 && (best.us == 0 || (single && is_framework && recorded < best.us))) {
    best = {single ? target.rival + " (recorded)" : "(recorded)", recorded};
  }
  return best;
}

/// The vendor's time for QR leaves out forming Q, which a large lone matrix cannot make up for.
bool may_lose(const Cell& cell) {
  return cell.subject->name == "qr" && !cell.has(kROnly) && cell.batch == 1 && cell.size() > 128;
}

Judgement against(double us, double allowed_us, const char* rule) {
  return {us <= allowed_us ? Verdict::Pass : Verdict::Short, allowed_us, rule};
}

Judgement against_rival(const Cell& cell, double us, const Target& target, double rival_us) {
  const bool from_float32 = cell.dtype != DType::Float32 && target.rival_us_f32 > 0;
  const double base_us =
      from_float32 ? kTypeFactors.at(static_cast<size_t>(cell.dtype)) * target.rival_us_f32
                   : rival_us;
  Judgement result;
  if (target.ratio > 0 && base_us > 0) {
    result = against(us, base_us / target.ratio, from_float32 ? "type" : "ratio");
  }
  if (result.rule != "ratio" && rival_us > 0 && !may_lose(cell) &&
      (result.rule.empty() || kLargestLoss * rival_us < result.allowed_us)) {
    result = against(us, kLargestLoss * rival_us, "no-loss");
  }
  return result;
}

}  // namespace

std::vector<Target> targets_of(const Subject& subject) {
  static const std::vector<Target> all = read_targets();
  const std::string_view name = subject.name == "det" ? "slogdet" : subject.name;
  std::vector<Target> rows;
  for (const Target& target : all) {
    if (target.subject == name) rows.push_back(target);
  }
  return rows;
}

bool races_gesvda(const Cell& cell) {
  return cell.dtype == DType::Float32 && target_of(cell).value_or(Target{}).rival == "gesvda";
}

Judgement judge(const Cell& cell, const Measurement& measured, double larger_cell_us) {
  if (cell.host_overhead) return against(measured.us, kLargestHostOverheadUs, "host");
  if (cell.larger_cell) {
    return larger_cell_us > 0 ? against(measured.us, kLargestCliff * larger_cell_us, "cliff")
                              : Judgement{};
  }
  const Target target = target_of(cell).value_or(Target{});
  const Measurement::Route rival = best_rival(cell, measured, target);
  Judgement result = against_rival(cell, measured.us, target, rival.us);
  if (cell.backend == HandleType::CPU && rival.us > 0) {
    result = against(measured.us, rival.us / cpu_target_ratio(cell, measured.algorithm), "ratio");
  }
  // The memory limit can pass any cell, but it is no rule by itself.
  const double limit_us = kMemoryMargin * measured.memory_us;
  if (limit_us > result.allowed_us && (!result.rule.empty() || measured.us <= limit_us)) {
    result = against(measured.us, limit_us, "memory");
  }
  result.rival = rival;
  return result;
}

}  // namespace ladnn::bench
