// The choice of cells, and the rules that judge their times.
#include <gtest/gtest.h>

#include <sstream>

#include "options.h"
#include "targets.h"

namespace ladnn::bench {
namespace {

std::vector<Cell> cells_of(const std::string& command) {
  std::istringstream text("--backend=cuda " + command);
  std::vector<std::string> words;
  for (std::string word; text >> word;) words.push_back(word);
  return parse_options(std::vector<std::string_view>(words.begin(), words.end())).cells;
}

std::string labels_of(const std::string& command) {
  std::string labels;
  for (const Cell& cell : cells_of(command)) labels.append(cell.label()).append(" ");
  return labels;
}

/// The time that passes; a `rival_us` of 0 means that no race ran.
double allowed_us(const std::string& command, double rival_us, double memory_us = 0) {
  Measurement measured{.us = 1e9, .memory_us = memory_us};
  if (rival_us > 0) measured.rivals = {{"vendor", rival_us}};
  return judge(cells_of(command).at(0), measured).allowed_us;
}

TEST(Selection, CrossesListsAndDropsWhatMeansNothing) {
  EXPECT_EQ(labels_of("--op=svd,eigh --n=3,60x3 --variant=values"),
            "svd/f32/3x3/1048576/values svd/f32/60x3/65536/values eigh/f32/3x3/1048576/values ");
  EXPECT_EQ(labels_of("--op=solve --n=5 --rhs=1,n --batch=2 and --op=det --n=2 --backend=naive"),
            "solve/f32/5x5/2/rhs=1 solve/f32/5x5/2/rhs=5 det/f32/2x2/16384/naive ");
}

TEST(Selection, KnowsSixteenBitTypesAndWhichVariantsCombine) {
  EXPECT_EQ(
      labels_of("--op=polar,svd --type=bf16 --n=3,4x3 --batch=2 --variant=rotation,full+subset"),
      "polar/bf16/3x3/2/rotation ");
  EXPECT_EQ(allowed_us("--op=cholesky --n=32 --type=f16", 0), 0);
}

TEST(Selection, FiltersTargetsAndPairsCliffs) {
  EXPECT_EQ(labels_of("--targets --op=det --n=17..32"), "det/f32/32x32/16384 det/f32/32x32/1 ");
  EXPECT_EQ(labels_of("--cliffs --op=qr --n=7,40"),
            "qr/f32/8x8/262144 qr/f32/7x7/262144 qr/f32/64x64/4096 qr/f32/40x40/4096 ");
  const Cell between = cells_of("--cliffs --op=qr --n=7,40").at(3);
  EXPECT_EQ(between.larger_cell, size_t{2});
  EXPECT_EQ(judge(between, {.us = 119}, 100).verdict, Verdict::Pass);
  EXPECT_EQ(judge(between, {.us = 121}, 100).verdict, Verdict::Short);
}

TEST(Selection, RejectsBadArguments) {
  for (const char* command : {"--op=eig", "--n=0", "--n=3x", "--n=9..2", "--type=", "--batch=-1",
                              "--size=3", "--op=eigh --n=4x3", "--targets --n=5"}) {
    EXPECT_THROW(cells_of(command), Error) << command;
  }
}

TEST(Rules, Float32RacesTheMeasuredRivalOrElseTheRecordedOne) {
  EXPECT_DOUBLE_EQ(allowed_us("--op=cholesky --n=32", 400), 400.0 / 5);
  EXPECT_DOUBLE_EQ(allowed_us("--op=cholesky --n=32", 0), 346.0 / 5);
  EXPECT_DOUBLE_EQ(allowed_us("--op=cholesky --n=3", 2400), 1924.0 / 30);  // a framework's stands
}

TEST(Rules, OtherTypesScaleTheTargetButNeverLose) {
  EXPECT_DOUBLE_EQ(allowed_us("--op=cholesky --n=32 --type=f64", 400), 2.5 * 346 / 5);
  EXPECT_DOUBLE_EQ(allowed_us("--op=cholesky --n=32 --type=c64", 0), 3.0 * 346 / 5);
  EXPECT_DOUBLE_EQ(allowed_us("--op=cholesky --n=32 --type=c128", 300), 1.1 * 300);
  EXPECT_DOUBLE_EQ(allowed_us("--op=cholesky --n=32 --variant=upper", 400), 1.1 * 400);
  EXPECT_DOUBLE_EQ(allowed_us("--op=qr --n=512 --batch=1 --type=f64", 1600), 2.5 * 1564 / 0.7);
}

TEST(Rules, OperatorsWithoutRecordedTimesNeedARace) {
  EXPECT_DOUBLE_EQ(allowed_us("--op=lu_solve --n=16 --type=c64", 300), 150);
  EXPECT_EQ(judge(cells_of("--op=lu_solve").at(0), {.us = 9, .memory_us = 1}).verdict,
            Verdict::Unjudged);
}

TEST(Rules, TheMemoryLimitPassesAnyCell) {
  EXPECT_DOUBLE_EQ(allowed_us("--op=lu --n=4", 100, 80), 100);
  EXPECT_EQ(judge(cells_of("--op=matrix_add").at(0), {.us = 9, .memory_us = 8}).verdict,
            Verdict::Pass);
}

TEST(Rules, TheCpuTableFollowsSizeTypeAndInstructionSet) {
  const auto ratio = [](const std::string& command, const char* algorithm = "lanes_avx512") {
    const Measurement measured{.algorithm = algorithm, .us = 1e9, .rivals = {{"LAPACK", 1}}};
    return 1 / judge(cells_of("--backend=cpu " + command).at(0), measured).allowed_us;
  };
  EXPECT_DOUBLE_EQ(ratio("--op=svd --n=8"), 8);
  EXPECT_DOUBLE_EQ(ratio("--op=qr --n=9"), 3);
  EXPECT_DOUBLE_EQ(ratio("--op=eigh --n=32 --type=f64"), 2);
  EXPECT_DOUBLE_EQ(ratio("--op=lu --n=4", "lanes_avx2"), 2);
  EXPECT_DOUBLE_EQ(ratio("--op=inverse --n=4"), 1);
  for (const char* other : {"--n=33", "--n=8 --batch=1", "--n=8 --type=c64", "--n=8x4"}) {
    EXPECT_DOUBLE_EQ(ratio(std::string("--op=lu ") + other), 0.9) << other;
  }
  EXPECT_EQ(labels_of("--backend=cpu --targets --op=solve --n=32"),
            "solve/f32/32x32/1024/rhs=1/cpu solve/f32/32x32/1/rhs=1/cpu ");
}

TEST(Rules, SweepFollowsItsSeedAndFilters) {
  EXPECT_EQ(labels_of("--sweep=20"), labels_of("--sweep=20 --seed=1"));
  EXPECT_NE(labels_of("--sweep=20"), labels_of("--sweep=20 --seed=2"));
  const std::vector<Cell> cells = cells_of("--sweep=200 --op=svd --type=c64");
  EXPECT_EQ(cells.size(), 200);
  for (const Cell& cell : cells) EXPECT_TRUE(cell.label().starts_with("svd/c64/")) << cell.label();
  EXPECT_TRUE(std::ranges::any_of(cells, [](const Cell& cell) { return cell.m > 4 * cell.n; }));
  EXPECT_TRUE(std::ranges::any_of(cells, [](const Cell& cell) { return cell.has(kValues); }));
}

TEST(Rules, GesvdaRacesOnlyWhereItIsNamed) {
  EXPECT_TRUE(races_gesvda(cells_of("--op=svd --n=32").at(0)));
  for (const char* other : {"--n=16", "--n=32 --type=f64", "--n=32 --input=rank-deficient"}) {
    EXPECT_FALSE(races_gesvda(cells_of(std::string("--op=svd ") + other).at(0))) << other;
  }
}

}  // namespace
}  // namespace ladnn::bench
