// Eigh and SVD on devices so small that modest matrices need teams of blocks, or global memory.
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

 private:
  std::optional<Device> device_;
  DType dtype_;
};

// The side at which a matrix takes about `kilobytes`.
int64_t side_for(const Target& target, double kilobytes) {
  return std::lround(
      std::sqrt(kilobytes * 1024 / static_cast<double>(size_in_bytes(target.dtype))));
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
