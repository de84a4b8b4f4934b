#include "common/plan.h"

#include "common/backend.h"
#include "common/check.h"
#include "common/widened.h"

namespace ladnn {
namespace {

constexpr size_t kUsualWorkspaceLimit = (size_t{1} << 30) - 1;
// Lets kernels count matrices, and grids count blocks, in 32 bits.
constexpr int64_t kLargestPiece = int64_t{1} << 26;

WorkspaceBundle measure(const Algorithm& algorithm, const Problem& problem, int64_t piece) {
  WorkspaceBundle bundle;
  const auto lay_out = [&](const Problem& part) {
    if (!Widened::is_needed(algorithm, part)) return algorithm.of(part).lay_out(part, bundle);
    algorithm.of(part).lay_out(Widened(part, bundle).problem(), bundle);
  };
  if (piece >= problem.batch_size()) {
    lay_out(problem);
  } else {
    lay_out(problem.piece(0, piece));
  }
  return bundle;
}

// For planning only: the same matrices in a flat batch of another size.
Problem with_batch_size(Problem problem, int64_t size) {
  for (Operand& operand : problem.operands) {
    Matrices<void>& matrices = operand.matrices;
    const bool shared = matrices.batch.distinct().size() == 1;
    matrices.batch = Batch{1, {size}}.packed(shared ? 0 : matrices.rows * matrices.cols);
  }
  return problem;
}

Plan default_plan(const Problem& problem, std::span<const Algorithm> algorithms,
                  Attribute required) {
  for (const bool preferred : {true, false}) {
    for (const Algorithm& algorithm : algorithms) {
      if (algorithm.of(problem).preferred(problem).contains(problem.batch_size()) != preferred) {
        continue;
      }
      if (const Plan plan = plan_with(algorithm, problem, required); !plan.refusal) return plan;
    }
  }
  return {.refusal = "no algorithm fits an operator that it is built on"};
}

}  // namespace

void Plan::run(const Problem& problem, void* workspace) const {
  const auto run_piece = [&](const Problem& part) {
    WorkspaceBundle bundle(workspace);
    if (Widened::is_needed(*algorithm, part)) {
      const Widened widened(part, bundle);
      widened.load();
      algorithm->of(part).run(widened.problem(), bundle);
      widened.store();
    } else {
      algorithm->of(part).run(part, bundle);
    }
    return part.batch_size();
  };
  const int64_t count = problem.batch_size();
  for (int64_t done = 0; done < count;) {
    done += piece >= count ? run_piece(problem) : run_piece(problem.piece(done, piece));
  }
}

Plan plan_with(const Algorithm& algorithm, const Problem& problem, Attribute required) {
  const auto refused = [&](const char* reason) { return Plan{&algorithm, 0, 0, reason}; };
  if (const char* reason = algorithm.of(problem).decline(problem)) return refused(reason);
  if (!contains(algorithm.attributes, required & Attribute::CAPTURABLE)) {
    return refused("it is not CAPTURABLE");
  }
  if (!contains(algorithm.attributes, required)) return refused("it is not BATCH_INVARIANT");

  const size_t limit = std::min(problem.workspace_limit, kUsualWorkspaceLimit);
  const auto fits = [&](const WorkspaceBundle& bundle) {
    return !bundle.refusal() && bundle.size_in_bytes() <= limit;
  };
  int64_t too_many = std::min(problem.batch_size(), kLargestPiece);
  if (const WorkspaceBundle all = measure(algorithm, problem, too_many); fits(all)) {
    return {&algorithm, too_many, all.size_in_bytes()};
  }

  const WorkspaceBundle one = measure(algorithm, problem, 1);
  if (one.refusal()) return refused(one.refusal());
  if (one.size_in_bytes() > problem.workspace_limit) {
    return refused("one matrix needs more workspace than the policy's limit");
  }
  int64_t piece = 1;
  while (piece + 1 < too_many) {
    const int64_t middle = piece + (too_many - piece) / 2;
    (fits(measure(algorithm, problem, middle)) ? piece : too_many) = middle;
  }
  // A smaller batch of another shape may be cut more finely, and fill the limit more closely.
  const size_t bytes = measure(algorithm, problem, piece).size_in_bytes();
  return {&algorithm, piece, std::max(bytes, limit)};
}

Plan choose_plan(const Problem& problem, std::string_view pinned, Attribute required) {
  const std::span<const Algorithm> algorithms = problem.backend->algorithms(problem.name);
  if (!pinned.empty()) {
    for (const Algorithm& algorithm : algorithms) {
      if (pinned == algorithm.name) return plan_with(algorithm, problem, required);
    }
    return {.refusal = "the pinned algorithm does not exist"};
  }

  Plan plan = default_plan(problem, algorithms, required);
  if (problem.batch_size() == 1) return plan;
  // The default changes only where some algorithm's preference starts or ends.
  for (const Algorithm& algorithm : algorithms) {
    const BatchRange range = algorithm.of(problem).preferred(problem);
    for (const int64_t last : {range.min - 1, range.max}) {
      if (last < 1 || last >= problem.batch_size()) continue;
      const Plan smaller = default_plan(with_batch_size(problem, last), algorithms, required);
      plan.workspace_in_bytes = std::max(plan.workspace_in_bytes, smaller.workspace_in_bytes);
    }
  }
  return plan;
}

void fail_to_plan(const Problem& problem, std::string_view pinned, Attribute required,
                  const std::string& inputs) {
  std::ostringstream reasons;
  bool exists = pinned.empty();
  for (const Algorithm& algorithm : problem.backend->algorithms(problem.name)) {
    const char* refusal = plan_with(algorithm, problem, required).refusal;
    reasons << "\n  " << algorithm.name << ": " << (refusal ? refusal : "fits, but is not pinned");
    exists |= pinned == algorithm.name;
  }
  if (!exists) {
    fail(problem.name, ": the policy must pin an algorithm of the ",
         to_string(problem.backend->type()), " backend, got \"", pinned, "\"", reasons.str());
  }
  fail(problem.name, ": no algorithm fits ", inputs, " under the policy", reasons.str());
}

}  // namespace ladnn
