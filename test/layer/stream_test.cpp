// Order in a stream: check_async, switching streams, and graph capture.
#include <atomic>
#include <chrono>
#include <semaphore>

#include "harness/checker.h"

namespace ladnn::test {
namespace {

HostTensors gaussian(const Operation& operation, int64_t n) {
  return Generator{}.inputs(operation, input_layouts(operation, DType::Float32, {3}, n, n));
}

// One size for the small kernels, and one for the blocked ones.
constexpr int64_t kSizes[] = {8, 48};

LADNN_TEST(Float32, CheckAsync, CallsBackOnceWithEveryValue) {
  Device& device = target.device;
  const auto opr = device.handle().create_operator<Cholesky>();
  for (const Matrix& second : {Matrix::identity(2, 2), Matrix(2, 2, 1)}) {
    const GuardedCall call(device, *opr,
                           {HostTensor({Matrix::identity(2, 2), second}, target.dtype)});
    std::vector<std::vector<int32_t>> calls;
    const auto record = [&](std::span<const int32_t> info) {
      calls.emplace_back(info.begin(), info.end());
    };
    call.upload();
    device.exec(*opr, call.arguments());
    device.handle().check_async(call.arguments().outputs.back(), record);
    device.handle().check_async({nullptr, {{0}, DType::Int32}}, record);
    call.download();
    const decltype(calls) wanted{{0, second == Matrix(2, 2, 1) ? 2 : 0}, {}};
    LADNN_EXPECT(calls == wanted);
  }
}

LADNN_TEST(Float32, CheckAsync, RefusesBadArguments) {
  Handle& handle = target.device.handle();
  const void* memory = target.device.memory(64);
  const auto done = [](std::span<const int32_t>) { report_failure("it called back"); };
  expect_error([&] { handle.check_async({memory, {{2}, DType::Float32}}, done); }, {"Int32"});
  expect_error(
      [&] {
        handle.check_async({memory, {{2}, {2}, DType::Int32}}, done);
      },
      {"contiguous"});
  expect_error([&] { handle.check_async({nullptr, {{2}, DType::Int32}}, done); }, {"null"});
  expect_error([&] { handle.check_async({memory, {{2}, DType::Int32}}, {}); }, {"done"});
  if (!target.device.is_cuda()) return;
  expect_error(
      [&] {
        target.device.stream().capture([&] {
          handle.check_async({memory, {{2}, DType::Int32}}, done);
        });
      },
      {"capturing"});
}

// Holds a stream up until it is opened. It gives up in the end, so that a call that blocks fails.
struct Gate {
  explicit Gate(const gpu::Stream& stream) {
    stream.call_on_host(
        [](void* self) {
          auto& gate = *static_cast<Gate*>(self);
          gate.timed_out = !gate.opened.try_acquire_for(std::chrono::seconds(5));
        },
        this);
  }

  std::binary_semaphore opened{0};
  std::atomic<bool> timed_out = false;
};

LADNN_TEST(Cuda, Stream, ExecAndCheckAsyncOnlyQueueWork) {
  if (gpu::is_emulated()) return skip("the emulator runs all work at once");
  Device& device = target.device;
  for (const int64_t n : kSizes) {
    const Operation operation = Operation::of<Solve>();
    const auto opr = operation.create(device.handle());
    GuardedCall call(device, *opr, gaussian(operation, n));
    std::atomic<int> calls = 0;
    const auto queue = [&] {
      device.exec(*opr, call.arguments());
      device.handle().check_async(call.arguments().outputs.back(), [&](auto) { ++calls; });
    };
    call.upload();
    queue();  // the first use of a kernel loads it, which may wait for the device
    const HostTensors wanted = call.download();
    call.upload();
    Gate gate(device.stream());
    queue();
    expect_equal(calls, 1);
    gate.opened.release();
    LADNN_EXPECT(same_bits(call.download(), wanted));
    LADNN_EXPECT(!gate.timed_out);
    expect_equal(calls, 2);
  }
}

// One handle feeds several streams with no wait between; each has its own memory.
LADNN_TEST(Cuda, Stream, MayChangeBeforeEveryCall) {
  const Operation operation = Operation::of<Solve>();
  const auto handle = Handle::make(HandleType::CUDA);
  const auto opr = operation.create(*handle);
  Device first(HandleType::CUDA), second(HandleType::CUDA), third(HandleType::CUDA);
  const std::array owners{&first, &second, &third};
  const int device_before = gpu::current_device();
  for (const int64_t n : kSizes) {
    const HostTensors inputs = gaussian(operation, n);
    const HostTensors wanted =
        GuardedCall(target.device, *operation.create(target.device.handle()), inputs).run();
    std::vector<GuardedCall> calls;
    calls.reserve(owners.size());
    for (Device* owner : owners) calls.emplace_back(*owner, *opr, inputs).upload();
    for (size_t i = 0; i < 4 * owners.size(); ++i) {
      Device& owner = *owners[i % owners.size()];
      handle->set_stream(owner.stream().get());
      owner.exec(*opr, calls[i % owners.size()].arguments());
    }
    for (const GuardedCall& call : calls) LADNN_EXPECT(same_bits(call.download(), wanted));
  }
  expect_equal(gpu::current_device(), device_before);
}

LADNN_TEST(Cuda, Stream, PrepareAllowsACaptureOnAFreshStream) {
  const Operation operation = Operation::of<Cholesky>();
  for (const int64_t n : kSizes) {
    const HostTensors inputs = gaussian(operation, n);
    const HostTensors wanted =
        GuardedCall(target.device, *operation.create(target.device.handle()), inputs).run();
    Device device(HandleType::CUDA);
    const auto opr = operation.create(device.handle());
    const GuardedCall call(device, *opr, inputs);
    call.upload();
    const gpu::Stream fresh;
    device.handle().prepare();
    device.handle().set_stream(fresh.get());
    const auto replay = fresh.capture([&] { device.exec(*opr, call.arguments()); });
    replay();
    fresh.synchronize();
    LADNN_EXPECT(same_bits(call.download(), wanted));
  }
}

}  // namespace
}  // namespace ladnn::test
