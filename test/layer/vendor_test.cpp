// What is particular to cuSOLVER and cuBLAS: their handles, limits and known faults.
#include "harness/checker.h"

namespace ladnn::test {
namespace {

bool lacks_vendor(const Target& target) {
  const bool lacks = gpu::is_emulated() || !target.device.is_cuda();
  if (lacks) skip("cuSOLVER and cuBLAS need a real GPU");
  return lacks;
}

// A Cholesky on a handle of its own, whose pool starts empty.
class FreshCholesky {
 public:
  explicit FreshCholesky(int64_t n)
      : handle_(Handle::make(HandleType::CUDA)),
        opr_(*handle_),
        src_(Generator{}.inputs(Operation::of<Cholesky>(),
                                std::array{TensorLayout({n, n}, DType::Float32)})[0]),
        input_(gpu::allocate(src_.bytes().size())) {
    if (n > 32) opr_.execution_policy().algorithm = "potrf";
    handle_->set_stream(home_.get());
    home_.copy(input_.get(), src_.bytes().data(), src_.bytes().size());
  }

  Handle& handle() { return *handle_; }

  /// The memory of one call.
  struct Call {
    std::shared_ptr<void> dst, workspace;
    size_t workspace_in_bytes;
  };
  Call plan() const {
    const size_t bytes = opr_.get_workspace_in_bytes(src_.layout(), src_.layout(), info_);
    return {gpu::allocate(src_.bytes().size()), gpu::allocate(bytes + 1), bytes};
  }
  void queue(const gpu::Stream& stream, const Call& call) {
    handle_->set_stream(stream.get());
    opr_.exec({input_.get(), src_.layout()}, {call.dst.get(), src_.layout()}, {nullptr, info_},
              {call.workspace.get(), call.workspace_in_bytes});
    handle_->set_stream(home_.get());
  }
  std::function<void()> capture(const gpu::Stream& stream, const Call& call) {
    return stream.capture([&] { queue(stream, call); });
  }
  HostTensors result(const gpu::Stream& stream, const Call& call) const {
    HostTensors dst{HostTensor(src_.layout())};
    stream.copy(dst[0].bytes().data(), call.dst.get(), dst[0].bytes().size());
    return dst;
  }
  HostTensors plain_result() {
    const Call call = plan();
    queue(home_, call);
    return result(home_, call);
  }

 private:
  gpu::Stream home_;
  std::unique_ptr<Handle> handle_;
  Cholesky opr_;
  HostTensor src_;
  TensorLayout info_{{}, DType::Int32};
  std::shared_ptr<void> input_;
};

LADNN_TEST(Cuda, Vendor, CaptureOnAFreshStreamNeedsPrepare) {
  if (lacks_vendor(target)) return;
  FreshCholesky cholesky(200);
  const FreshCholesky::Call call = cholesky.plan();
  // More streams than the pool holds, so that later spares are reclaimed ones.
  for (const gpu::Stream& stream : std::vector<gpu::Stream>(10)) {
    expect_error([&] { cholesky.capture(stream, call); }, {"prepare()"});
    cholesky.handle().set_stream(nullptr);
    cholesky.handle().prepare();
    cholesky.capture(stream, call)();
    const HostTensors replayed = cholesky.result(stream, call);
    LADNN_EXPECT(same_bits(replayed, cholesky.plain_result()));
  }
}

LADNN_TEST(Cuda, Vendor, SmallMatricesNeedNoVendorHandles) {
  FreshCholesky cholesky(32);
  const FreshCholesky::Call call = cholesky.plan();
  const gpu::Stream stream;
  cholesky.capture(stream, call)();
  LADNN_EXPECT(same_bits(cholesky.result(stream, call), cholesky.plain_result()));
}

LADNN_TEST(Cuda, Vendor, MoreBusyStreamsThanThePoolHolds) {
  if (lacks_vendor(target)) return;
  FreshCholesky cholesky(300);
  const HostTensors wanted = cholesky.plain_result();
  const std::vector<gpu::Stream> streams(12);
  std::vector<FreshCholesky::Call> calls(streams.size());
  for (FreshCholesky::Call& call : calls) call = cholesky.plan();
  for (size_t i = 0; i < 3 * streams.size(); ++i) {
    cholesky.queue(streams[i % streams.size()], calls[i % streams.size()]);
  }
  for (size_t i = 0; i < streams.size(); ++i) {
    LADNN_EXPECT(same_bits(cholesky.result(streams[i], calls[i]), wanted));
  }
}

// NVIDIA promises no routine to be capturable, and each changes its method with the size.
LADNN_TEST(EveryType, Vendor, BlockedSizes) {
  if (lacks_vendor(target)) return;
  for (const Operation& operation : all_operations()) {
    AnyChecker(target, operation).set_generator(Kind::Gaussian).exec_sized(2, 200, 200, 70);
  }
}

LADNN_TEST(EveryType, Vendor, EigensolversAtTheLimitsOfCapture) {
  if (lacks_vendor(target)) return;
  for (const bool vectors : {true, false}) {
    for (const int64_t n : {48, 49}) {
      Checker<Eigh>(target).set_param({.compute_v = vectors}).exec_sized(3, n, n);
    }
  }
}

// The squares of what is left of a column underflow.
LADNN_TEST(EveryType, Vendor, VanishingColumns) {
  if (lacks_vendor(target)) return;
  constexpr int64_t kSide = 40;
  Matrix steep = generate_matrix(Kind::Gaussian, Structure::General, kSide, kSide, target.dtype, 1);
  for (int64_t i = 0; i < kSide * kSide; ++i) {
    const int64_t row = i / kSide;
    steep.values()[i] *= std::pow(limits_of(target.dtype).tiny, static_cast<Real>(row) / kSide);
  }
  for (const Operation& operation : all_operations()) {
    if (!operation.is<QR, SVD, Eigh, LU>()) continue;
    AnyChecker(target, operation).execm({Matrix(kSide, kSide, 1)}).execm({steep});
  }
}

// Wilkinson's matrix doubles its last column at each step of the elimination.
LADNN_TEST(EveryType, Vendor, OverflowInsideTheFactorisation) {
  if (lacks_vendor(target)) return;
  for (const int64_t n : {20, 70}) {
    Matrix a = Matrix::identity(n, n), b(n, 2, 1);
    for (int64_t i = 0; i < n; ++i) {
      for (int64_t j = 0; j < i; ++j) a(i, j) = -1;
      a(i, n - 1) = 1;
    }
    a = limits_of(target.dtype).huge / 2 * a;
    const auto expect_info = [](int32_t info) {
      return [=](const Outcome& outcome) { expect_equal(outcome.item().info, info); };
    };
    Checker<LU>(target).set_expectation(expect_info(kInfoOverflow)).execm({a});
    Checker<Solve>(target).set_expectation(expect_info(kInfoOverflow)).execm({a, b});
    b(n - 1, 1) = std::numeric_limits<Real>::infinity();
    Checker<Solve>(target).set_expectation(expect_info(kInfoNonFinite)).execm({a, b});
  }
}

LADNN_TEST(Cuda, Vendor, WorkspaceGrowsWithTheBatch) {
  if (lacks_vendor(target)) return;
  for (const Operation& operation : all_operations()) {
    const auto opr = operation.create(target.device.handle());
    const Context context(operation.to_string());
    size_t previous = 0;
    for (int64_t batch = 1; batch < 3'000'000; batch += 1 + batch / 3) {
      const size_t bytes = opr->get_workspace_in_bytes(
          with_outputs(*opr, input_layouts(operation, target.dtype, {batch}, 40, 40)));
      LADNN_EXPECT(bytes >= previous && bytes < size_t{1} << 30);
      previous = bytes;
    }
  }
}

LADNN_TEST(Cuda, Vendor, SizesPast32BitsAreRefusedWhenPlanning) {
  if (lacks_vendor(target)) return;
  const auto lu = target.device.handle().create_operator<LU>();
  lu->execution_policy().algorithm = "getrf";
  const auto layouts = with_outputs(*lu, {TensorLayout({46341, 46341}, target.dtype)});
  expect_error([&] { lu->get_workspace_in_bytes(layouts); }, {"getrf", "2^31"});
}

}  // namespace
}  // namespace ladnn::test
