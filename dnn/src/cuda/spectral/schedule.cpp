#include "cuda/spectral/schedule.h"

#include <bit>
#include <utility>

#include "cuda/launch.cuh"
#include "cuda/spectral/crossovers.h"

namespace ladnn::cuda::spectral {
namespace {

// Stages start on multiples of this, which keeps columns aligned to 16 bytes.
constexpr int kStageUnit = 16;
constexpr int kLeastThreads = 64, kWarp = 32, kThreadsPerMultiprocessor = 1024;
constexpr int kReservedSharedBytes = 1024;
// More blocks than this on a multiprocessor hide no more latency.
constexpr int kEnoughBlocks = 6;
// What a thread of a team sweeps, and receives, before another thread pays.
constexpr int kBytesForThread = 128, kLettersForThread = 4;

}  // namespace

Stage Schedule::lay_out(int first, Holder holder, int blocks, int threads) const {
  const int pack = 16 / element_size_, rows = rows_ - first, cols = cols_ - first;
  const int columns = static_cast<int>(ceil_div(cols, blocks));
  const bool two_sided = form_ == Form::Bidiagonal;
  Stage stage{first, cols, rows, cols, holder, 1, blocks, threads, columns};
  // An odd number of packs spreads a row over the banks.
  stage.pitch = (round_up(rows, pack) / pack | 1) * pack;
  stage.scratch = kNotes;
  const auto take = [&](int size) {
    return std::exchange(stage.scratch, stage.scratch + round_up(size, pack));
  };
  stage.x_at = take(rows + (two_sided ? blocks : 0));
  stage.p_at = take(rows);
  if (holder == Holder::Device) {
    const int warps = threads / kWarp, at_once = columns_at_once(element_size_);
    stage.q_at = take(rows);
    stage.partials_at =
        take(two_sided ? 2 * (at_once * (pack + warps) + columns) : columns * warps);
    stage.debts_at = take(2 * panel_steps(element_size_) * (columns + 2));
    stage.addresses_at = take(
        static_cast<int>(ceil_div(int64_t{sizeof(void*)} * (columns + at_once), element_size_)));
  } else {
    stage.q_at = take(rows + (two_sided ? threads * pack : 0));
    stage.partials_at = take(std::max(columns, threads / 4));
  }
  stage.factors_at = take(two_sided ? 2 * columns : 0);

  const int64_t room = limits_.shared_bytes_per_block / element_size_;
  stage.scratch_is_shared = holder != Holder::Device || stage.scratch <= room;
  const int64_t used = stage.scratch_is_shared ? stage.scratch : 0;
  if (holder == Holder::Device) {
    stage.spilled_columns =
        static_cast<int>(std::max<int64_t>(0, columns - (room - used) / stage.pitch));
  }
  stage.shared_bytes =
      (used + int64_t{columns - stage.spilled_columns} * stage.pitch) * element_size_;
  return stage;
}

bool Schedule::fits(const Stage& stage) const {
  return stage.shared_bytes <= static_cast<size_t>(limits_.shared_bytes_per_block);
}

int Schedule::blocks_per_multiprocessor(const Stage& stage) const {
  return static_cast<int>((limits_.shared_bytes_per_block + kReservedSharedBytes) /
                          (stage.shared_bytes + kReservedSharedBytes));
}

int64_t Schedule::waves(const Stage& stage) const {
  if (stage.holder != Holder::Block) return ceil_div(count_, stage.teams);
  return ceil_div(count_, int64_t{limits_.multiprocessors} *
                              std::min(blocks_per_multiprocessor(stage), kEnoughBlocks));
}

Stage Schedule::shape_at(int first) const {
  const int processors = limits_.multiprocessors, cols = cols_ - first;
  const int64_t bytes = int64_t{rows_ - first} * cols * element_size_;
  // A stage of a team has to end while each block still has a column.
  const int most_blocks = std::clamp(cols - 2 * kStageUnit, 1, processors);
  int least = static_cast<int>(
      std::min<int64_t>(ceil_div(bytes, limits_.shared_bytes_per_block), most_blocks + 1));
  while (least <= most_blocks && !fits(lay_out(first, Holder::Team, least, kMostThreads))) ++least;
  if (least > most_blocks) return lay_out(first, Holder::Device, most_blocks, kMostThreads);

  const int teams = static_cast<int>(ceil_div(count_, ceil_div(count_, processors / least)));
  const int64_t useful = std::min<int64_t>(bytes / crossovers::kBytesForBlockOfTeam, cols / 4);
  const int blocks = std::max(
      least, static_cast<int>(std::min<int64_t>({processors / teams, useful, most_blocks})));
  const int64_t worth = crossovers::kBytesWorthAnExchange * (form_ == Form::Bidiagonal ? 2 : 1);
  if (least > 1 || bytes - bytes / blocks > worth) {
    // Each warp repeats a step's bookkeeping, so a small share is faster with few of them.
    const int64_t wanted =
        std::max<int64_t>(bytes / blocks / kBytesForThread, (rows_ - first) / kLettersForThread);
    const auto threads = static_cast<int>(
        std::clamp<uint64_t>(std::bit_ceil<uint64_t>(wanted), kLeastThreads, kMostThreads));
    Stage stage = lay_out(first, Holder::Team, blocks, threads);
    // More blocks need more scratch, and may not have fewer columns each. `least` always fit.
    while (!fits(stage)) stage = lay_out(first, Holder::Team, stage.blocks_in_team - 1, threads);
    stage.teams = teams;
    return stage;
  }

  const int64_t together =
      std::min<int64_t>(blocks_per_multiprocessor(lay_out(first, Holder::Block, 1, kLeastThreads)),
                        ceil_div(count_, processors));
  const uint64_t threads = std::bit_floor(
      static_cast<uint64_t>(std::min(kThreadsPerMultiprocessor / together, int64_t{4} * cols)));
  return lay_out(first, Holder::Block, 1,
                 std::clamp(static_cast<int>(threads), kLeastThreads, kMostThreads));
}

Stage Schedule::stage_from(int first) const {
  Stage stage = shape_at(first);
  const int panel = panel_steps(element_size_);
  int unit = round_up(stage.cols / 16, kStageUnit);
  if (stage.holder == Holder::Device) {
    unit = stage.cols >= panel + kStageUnit + stage.blocks_in_team ? panel : kStageUnit;
  }
  if (stage.holder == Holder::Block && waves(stage) == 1) return stage;
  for (int steps = unit; steps + kStageUnit <= stage.cols; steps += unit) {
    const Stage next = shape_at(first + steps);
    const bool lighter = next.holder != stage.holder || 4 * waves(next) <= 3 * waves(stage) ||
                         2 * next.blocks_in_team <= stage.blocks_in_team;
    const bool runs_out = stage.holder != Holder::Block &&
                          stage.cols - steps - unit < stage.blocks_in_team + kStageUnit;
    if (lighter || runs_out || stage.holder == Holder::Device) {
      stage.steps = steps;
      break;
    }
  }
  return stage;
}

bool Schedule::is_possible() const {
  return fits(lay_out(std::max(0, cols_ - 3 * kStageUnit), Holder::Block, 1, kMostThreads));
}

int64_t Schedule::global_scratch() const {
  const Stage stage = lay_out(0, Holder::Device, limits_.multiprocessors, kMostThreads);
  return stage.scratch_is_shared ? 0 : stage.scratch;
}

}  // namespace ladnn::cuda::spectral
