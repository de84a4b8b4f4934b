// The common case of a warp's transfers: 32 whole arrays in one aligned run of memory. Every index
// is then a constant, and the run moves through shared memory 16 bytes at a time.
#pragma once

#include "cuda/pack.cuh"

namespace ladnn::cuda {

/// Each thread has `Rows` x `Cols` values of S.
template <class S, int Rows, int Cols>
class WholeRun {
 public:
  static constexpr int kCount = Rows * Cols;
  using Flat = S[kCount];

  template <class View>
  static LADNN_DEVICE bool serves(const View& view) {
    return kCount > 1 && view.rows == Rows && view.cols == Cols && view.is_packed() &&
           reinterpret_cast<uintptr_t>(view.data) % sizeof(Pack<S>) == 0;
  }

  LADNN_DEVICE WholeRun(S* stage, int lane)
      : stage_(reinterpret_cast<Pack<S>*>(stage)), lane_(lane) {}

  LADNN_DEVICE void load(const S* run, Flat& own) const {
    Pack<S> moving[kRounds];
    walk([&](int k, int at) { moving[k] = reinterpret_cast<const Pack<S>*>(run)[at]; });
    sync_warp();
    walk([&](int k, int at) { staged(at) = moving[k]; });
    sync_warp();
    Pack<S> pack{};
    LADNN_UNROLL
    for (int i = 0; i < kCount; ++i) {
      if (kOwnsPacks && i % kSize == 0) pack = own_pack(i);
      own[i] = kOwnsPacks ? pack.items[i % kSize] : own_item(i);
    }
  }

  LADNN_DEVICE void store(S* run, const Flat& own) const {
    sync_warp();
    Pack<S> pack{};
    LADNN_UNROLL
    for (int i = 0; i < kCount; ++i) {
      (kOwnsPacks ? pack.items[i % kSize] : own_item(i)) = own[i];
      if (kOwnsPacks && (i + 1) % kSize == 0) own_pack(i) = pack;
    }
    sync_warp();
    walk([&](int /*k*/, int at) { reinterpret_cast<Pack<S>*>(run)[at] = staged(at); });
  }

 private:
  static constexpr int kSize = kPackSize<S>, kPacks = kWarpSize * kCount / kSize;
  static constexpr int kRounds = (kPacks + kWarpSize - 1) / kWarpSize;
  static constexpr bool kOwnsPacks = kCount % kSize == 0;

  template <class F>
  LADNN_DEVICE void walk(F f) const {
    LADNN_UNROLL
    for (int k = 0; k < kRounds; ++k) {
      const int at = k * kWarpSize + lane_;
      if ((k + 1) * kWarpSize <= kPacks || at < kPacks) f(k, at);
    }
  }

  // An even number of packs for each thread would put the threads in the same banks.
  LADNN_DEVICE Pack<S>& staged(unsigned at) const {
    constexpr unsigned kGapAfter = kCount / kSize > 8 ? 16 : 8;
    return stage_[kCount % (2 * kSize) == 0 ? at + at / kGapAfter : at];
  }
  LADNN_DEVICE Pack<S>& own_pack(int i) const {
    return staged(lane_ * (kCount / kSize) + i / kSize);
  }
  LADNN_DEVICE S& own_item(int i) const { return reinterpret_cast<S*>(stage_)[lane_ * kCount + i]; }

  Pack<S>* stage_;
  int lane_;
};

}  // namespace ladnn::cuda
