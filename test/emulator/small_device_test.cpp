// Devices so small that modest matrices need narrower panels, teams of blocks, or global memory.
#include "emulator/device_size.h"

#include "harness/checker.h"

namespace ladnn::test {
namespace {

class SmallDevice {
 public:
  SmallDevice(const Target& like, unsigned multiprocessors) {
    emulator::device_size = {multiprocessors, size_t{56} * 1024};
    device_.emplace(HandleType::CUDA);
    dtype_ = like.dtype;
  }
  SmallDevice(const SmallDevice&) = delete;
  SmallDevice& operator=(const SmallDevice&) = delete;
  ~SmallDevice() { emulator::device_size = {}; }

  void check(int64_t batch, int64_t n, Kind kind, bool vectors) {
    const Target target{device_.value(), dtype_};
    Checker<Eigh>(target)
        .set_param({.compute_v = vectors})
        .set_generator(kind)
        .set_single_run()
        .execs({{batch, n, n}});
    Checker<SVD>(target)
        .set_param({.compute_uv = vectors})
        .set_generator(kind)
        .set_single_run()
        .execs({{batch, n + 3, n}});
  }

  void check_values(int64_t n, IndexRange range) {
    const Target target{device_.value(), dtype_};
    Checker<Eigh>(target)
        .set_param({.compute_v = false, .subset_by_index = range})
        .set_others({})
        .execs({{kMixedPeriod, n, n}});
    Checker<SVD>(target)
        .set_param({.compute_uv = false, .subset_by_index = range})
        .set_others({})
        .execs({{kMixedPeriod, n, n}});
  }

  void check_in_panels(int64_t batch, int64_t m, int64_t n) {
    Checker<Householder>({device_.value(), dtype_})
        .set_generator(Kind::Gaussian)
        .set_others({"panels"})
        .set_single_run()
        .execs({{batch, m, n}});
  }

  void check(const Operation& operation, int64_t m, int64_t n, int64_t r) {
    const Target target{device_.value(), dtype_};
    AnyChecker(target, operation)
        .set_generator(Kind::Gaussian)
        .set_single_run()
        .exec_sized(1, m, n, r);
  }

 private:
  std::optional<Device> device_;
  DType dtype_;
};

// The side at which a matrix takes about `kilobytes`.
int64_t side_for(const Target& target, double kilobytes) {
  return std::lround(
      std::sqrt(kilobytes * 1024 / static_cast<double>(size_in_bytes(target.dtype))));
}

LADNN_TEST(EveryType, SmallDevice, PanelsNarrowToFitSharedMemory) {
  SmallDevice device(target, 2);
  device.check(Operation::of<LU>(), 500, 40, 0);
  device.check(Operation::of<QR>(), 500, 36, 0);
  device.check(Operation::of<Cholesky>(), 161, 161, 0);
  for (const int64_t r : {1, 5}) device.check(Operation::of<LUSolve>(), 260, 260, r);
}

LADNN_TEST(EveryType, SmallDevice, TeamsFactorPanels) {
  SmallDevice(target, 3).check_in_panels(2, 4800 / size_in_bytes(target.dtype) + 1, 37);
}

LADNN_TEST(Float32, SmallDevice, FewValuesComeByBisection) {
  SmallDevice(target, 1).check_values(33, {30, 32});
}

LADNN_TEST(EveryType, SmallDevice, TeamsTakeMatricesInTurn) {
  SmallDevice(target, 5).check(3, side_for(target, 60), Kind::Gaussian, false);
}

LADNN_TEST(EveryType, SmallDevice, ColumnsSpillToGlobalMemory) {
  SmallDevice(target, 2).check(1, side_for(target, 120), Kind::Gaussian, true);
}

LADNN_TEST(Float32, SmallDevice, VectorsSpillToGlobalMemory) {
  SmallDevice({target.device, DType::Complex128}, 1).check(1, 195, Kind::Gaussian, false);
}

}  // namespace
}  // namespace ladnn::test
