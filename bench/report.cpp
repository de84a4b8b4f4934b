#include "report.h"

#include <cmath>
#include <cstdio>

#include "common/check.h"
#include "subjects.h"

namespace ladnn::bench {
namespace {

constexpr std::array kVerdictNames{"pass", "short", "unjudged", "failed"};

double ratio_of(const Measurement& measured, const Judgement& judgement) {
  return judgement.rival.us > 0 ? judgement.rival.us / measured.us : 0;
}

/// One decimal, or two for small numbers; 0 stands for a figure that is missing.
std::string figure(double value, const char* missing) {
  if (value == 0) return missing;
  std::ostringstream text;
  text.precision(value < 10 ? 2 : 1);
  text << std::fixed << value;
  return text.str();
}

std::string quoted(std::string text) {
  std::ranges::replace(text, '"', '\'');
  std::ranges::replace(text, '\n', ' ');
  return '"' + text + '"';
}

void print_ratios(std::span<const Cell> cells, std::span<const Outcome> outcomes) {
  const Cell* previous = nullptr;
  for (size_t i = 0; i < cells.size(); ++i) {
    const Cell& cell = cells[i];
    if (outcomes[i].ratio == 0) continue;
    if (!previous) std::printf("\nRatios at each size; ! marks a cell that falls short");
    if (!previous || previous->subject != cell.subject || previous->dtype != cell.dtype ||
        previous->variant != cell.variant) {
      std::printf("\n%-19s %-4s %s", std::string(cell.subject->name).c_str(), cell.type_name(),
                  cell.variant_name().c_str());
    }
    const std::string rows = cell.m == cell.n ? "" : std::to_string(cell.m).append("x");
    std::printf(" %s%s:%s%s", rows.c_str(), std::to_string(cell.n).c_str(),
                figure(outcomes[i].ratio, "").c_str(),
                outcomes[i].verdict == Verdict::Short ? "!" : "");
    previous = &cell;
  }
  if (previous) std::printf("\n");
}

void print_spread(std::span<const Cell> cells, std::span<const Outcome> outcomes) {
  constexpr size_t kWorstShown = 10;
  std::vector<std::pair<double, size_t>> raced;
  double log_sum = 0;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (outcomes[i].ratio == 0) continue;
    raced.emplace_back(outcomes[i].ratio, i);
    log_sum += std::log(outcomes[i].ratio);
  }
  if (raced.empty()) return;
  std::ranges::sort(raced);
  std::printf("\n%zu cells with a rival: geometric mean %.2f, median %.2f. The worst:\n",
              raced.size(), std::exp(log_sum / static_cast<double>(raced.size())),
              raced[raced.size() / 2].first);
  raced.resize(std::min(raced.size(), kWorstShown));
  for (const auto& [ratio, index] : raced)
    std::printf("%6.2f %s\n", ratio, cells[index].label().c_str());
}

}  // namespace

Report::Report(std::span<const Cell> cells, const std::string& csv_path) : cells_(cells) {
  if (!csv_path.empty()) {
    csv_.open(csv_path);
    csv_ << "op,variant,type,m,n,rhs,batch,input,layout,backend,algorithm,us,memory_us,"
            "error_ratio,rival,rival_us,ratio,allowed_us,rule,verdict,routes,note"
         << '\n'
         << std::flush;
    if (!csv_) fail("cannot write ", csv_path);
  }
  for (const Cell& cell : cells) {
    label_width_ = std::max(label_width_, static_cast<int>(cell.label().size()));
  }
  std::printf("%-*s %-12s %8s %8s %-7s %-8s %5s %7s %9s rival\n", label_width_, "cell", "algorithm",
              "us", "allowed", "rule", "verdict", "error", "ratio", "rival us");
  std::fflush(stdout);
}

Outcome Report::add(const Cell& cell, const Measurement& measured, const Judgement& judgement) {
  const double ratio = ratio_of(measured, judgement);
  std::printf("%-*s %-12s %8s %8s %-7s %-8s %5.2f %7s %9s %s\n", label_width_, cell.label().c_str(),
              measured.algorithm.c_str(), figure(measured.us, "0").c_str(),
              figure(judgement.allowed_us, "-").c_str(), judgement.rule.c_str(),
              name_of(judgement.verdict, kVerdictNames), measured.error_ratio,
              figure(ratio, "-").c_str(), figure(judgement.rival.us, "-").c_str(),
              judgement.rival.name.c_str());
  std::string note;
  for (const std::string& failure : measured.rival_failures) {
    std::printf("  left out %s\n", failure.c_str());
    note.append(note.empty() ? "" : "; ").append(failure);
  }
  std::fflush(stdout);
  write_csv(cell, measured, judgement, note);
  return {true, judgement.verdict, measured.us, ratio};
}

Outcome Report::add_failure(const Cell& cell, const std::string& reason) {
  std::printf("%-*s FAILED: %s\n", label_width_, cell.label().c_str(), reason.c_str());
  std::fflush(stdout);
  write_csv(cell, {.algorithm = cell.algorithm}, {.verdict = Verdict::Failed}, reason);
  return {true, Verdict::Failed};
}

void Report::write_csv(const Cell& cell, const Measurement& measured, const Judgement& judgement,
                       const std::string& note) {
  if (!csv_.is_open()) return;
  std::string routes;
  for (const Measurement::Route& route : measured.rivals) {
    routes.append(routes.empty() ? "" : "; ").append(route.name + "=" + figure(route.us, ""));
  }
  csv_ << cell.subject->name << ',' << cell.variant_name() << ',' << cell.type_name() << ','
       << cell.m << ',' << cell.n << ',' << cell.rhs << ',' << cell.batch << ','
       << name_of(cell.spectrum, kSpectrumNames) << ',' << name_of(cell.storage, kStorageNames)
       << ',' << name_of(cell.backend, kBackendNames) << ',' << measured.algorithm << ','
       << figure(measured.us, "") << ',' << figure(measured.memory_us, "") << ','
       << measured.error_ratio << ',' << judgement.rival.name << ','
       << figure(judgement.rival.us, "") << ',' << figure(ratio_of(measured, judgement), "") << ','
       << figure(judgement.allowed_us, "") << ',' << judgement.rule << ','
       << name_of(judgement.verdict, kVerdictNames) << ',' << quoted(routes) << ',' << quoted(note)
       << '\n'
       << std::flush;
}

int Report::summarise(std::span<const Outcome> outcomes) const {
  (std::ranges::any_of(cells_, &Cell::is_random) ? print_spread : print_ratios)(cells_, outcomes);
  const auto count = [&](Verdict verdict) {
    return std::ranges::count_if(outcomes, [&](const Outcome& outcome) {
      return outcome.ran && outcome.verdict == verdict;
    });
  };
  std::printf("\n%td pass, %td short, %td unjudged, %td failed\n", count(Verdict::Pass),
              count(Verdict::Short), count(Verdict::Unjudged), count(Verdict::Failed));
  if (count(Verdict::Failed) > 0) return 1;
  return count(Verdict::Short) > 0 ? 2 : 0;
}

}  // namespace ladnn::bench
