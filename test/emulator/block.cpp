// A thread runs until it has to wait at a barrier, then switches straight to the thread that most
// recently became ready. So one warp runs as far ahead as barriers allow, and the order of a warp's
// lanes reverses at each barrier: both bring a missing barrier to light.
#include "emulator/block.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

namespace ladnn::emulator {
namespace {

using boost::context::fiber;
using boost::context::stack_context;

constexpr unsigned char kPoison = 0xff;

class StackPool {
 public:
  /// The allocator that a fiber takes; the stack stays in the pool.
  struct Loan {
    stack_context stack;
    stack_context allocate() const { return stack; }
    void deallocate(stack_context& /*stack*/) const {}
  };

  StackPool() = default;
  StackPool(const StackPool&) = delete;
  StackPool& operator=(const StackPool&) = delete;
  ~StackPool() {
    for (stack_context& stack : stacks_) allocator_.deallocate(stack);
  }

  Loan lend(unsigned thread) {
    while (stacks_.size() <= thread) stacks_.push_back(allocator_.allocate());
    // Stacks that all start at a page's end would compete for the same cache sets.
    const size_t stagger = size_t{thread % 16} * 256;
    stack_context stack = stacks_[thread];
    stack.sp = static_cast<char*>(stack.sp) - stagger;
    stack.size -= stagger;
    return {stack};
  }

 private:
  boost::context::protected_fixedsize_stack allocator_{size_t{256} * 1024};
  std::vector<stack_context> stacks_;
};

class SharedMemory {
 public:
  SharedMemory() {
    void* mapped = mmap(nullptr, usable_ + page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED || mprotect(mapped, usable_, PROT_READ | PROT_WRITE) != 0) {
      throw std::bad_alloc();
    }
    end_ = static_cast<unsigned char*>(mapped) + usable_;
  }
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory() { munmap(end_ - usable_, usable_ + page_); }

  void reset(size_t bytes) {
    bytes_ = bytes;
    start_ = end_ - (bytes + kAlignment - 1) / kAlignment * kAlignment;
    std::fill(start_ - kMargin, end_, kPoison);
  }
  void* start() const { return start_; }
  /// Covers what the guard page cannot: the padding before it, and the other end.
  bool margins_are_intact() const {
    const auto untouched = [](unsigned char byte) { return byte == kPoison; };
    return std::all_of(start_ - kMargin, start_, untouched) &&
           std::all_of(start_ + bytes_, end_, untouched);
  }

 private:
  static constexpr size_t kAlignment = 16, kMargin = 256;

  size_t page_ = sysconf(_SC_PAGESIZE);
  size_t usable_ = (kMaxSharedBytes + kMargin + page_ - 1) / page_ * page_;
  size_t bytes_ = 0;
  unsigned char *start_ = nullptr, *end_ = nullptr;
};

// Results have two buffers: no thread can reach the barrier after next while another still reads.
template <class Result>
struct Barrier {
  unsigned members = 0, parity = 0;
  Purpose purpose{};
  std::vector<unsigned> waiting;
  std::array<Result, 2> results{};

  void reset(unsigned count) {
    members = count;
    waiting.clear();
  }
};

class Block {
 public:
  const char* run(unsigned threads, size_t shared_bytes, const std::function<void()>& kernel) {
    fault_ = nullptr;
    shared_.reset(shared_bytes);
    block_barrier_.reset(threads);
    for (unsigned first = 0; first < threads; first += kWarpSize) {
      warp_barriers_[first / kWarpSize].reset(std::min(kWarpSize, threads - first));
    }
    for (unsigned t = 0; t < threads; ++t) {
      fibers_[t] = fiber(std::allocator_arg, stacks_.lend(t), [this, &kernel](fiber&& previous) {
        fibers_[previous_] = std::move(previous);
        kernel();
        return next_fiber();
      });
    }
    choose_order(threads);
    threadIdx.x = kHost;
    yield();

    if (!fault_ && std::any_of(fibers_.begin(), fibers_.begin() + threads,
                               [](const fiber& each) { return static_cast<bool>(each); })) {
      fault_ = "deadlock: threads wait at a barrier that others of their warp or block never reach";
    }
    if (!shared_.margins_are_intact()) fault_ = "a thread wrote outside shared memory";
    for (unsigned t = 0; t < threads; ++t) fibers_[t] = {};  // unwinds those that still wait
    return fault_;
  }

  const uint64_t* exchange_in_warp(Purpose purpose, uint64_t value) {
    auto& barrier = warp_barriers_[threadIdx.x / kWarpSize];
    auto& mailbox = barrier.results[barrier.parity];
    mailbox[threadIdx.x % kWarpSize] = value;
    wait(barrier, purpose);
    return mailbox.data();
  }

  unsigned count_in_block(Purpose purpose, bool flag) {
    unsigned& count = block_barrier_.results[block_barrier_.parity];
    count = (block_barrier_.waiting.empty() ? 0 : count) + (flag ? 1 : 0);
    wait(block_barrier_, purpose);
    return count;
  }

  void* shared_memory() const { return shared_.start(); }
  bool toss_coin() { return random_() % 2 == 0; }

 private:
  static constexpr unsigned kHost = kMaxThreads;

  void choose_order(unsigned threads) {
    ready_.resize(threads);
    std::iota(ready_.begin(), ready_.end(), 0);
    const auto order = random_() % 3;
    if (order == 1) std::reverse(ready_.begin(), ready_.end());
    if (order == 2) std::shuffle(ready_.begin(), ready_.end(), random_);
  }

  template <class Result>
  void wait(Barrier<Result>& barrier, Purpose purpose) {
    if (barrier.waiting.empty()) barrier.purpose = purpose;
    if (barrier.purpose != purpose) fault_ = "divergence: threads meet in different operations";
    if (barrier.waiting.size() + 1 < barrier.members || fault_) {
      barrier.waiting.push_back(threadIdx.x);
      return yield();
    }
    ready_.insert(ready_.end(), barrier.waiting.begin(), barrier.waiting.end());
    barrier.waiting.clear();
    barrier.parity ^= 1;
  }

  // Control goes back to the host when no thread can go on.
  fiber next_fiber() {
    previous_ = threadIdx.x;
    threadIdx.x = kHost;
    if (!ready_.empty() && !fault_) {
      threadIdx.x = ready_.back();
      ready_.pop_back();
    }
    return std::move(fibers_[threadIdx.x]);
  }

  void yield() {
    fiber previous = next_fiber().resume();
    fibers_[previous_] = std::move(previous);
  }

  StackPool stacks_;
  SharedMemory shared_;
  std::array<fiber, kMaxThreads + 1> fibers_;
  std::vector<unsigned> ready_;
  unsigned previous_ = kHost;
  std::array<Barrier<std::array<uint64_t, kWarpSize>>, kMaxThreads / kWarpSize> warp_barriers_;
  Barrier<unsigned> block_barrier_;
  std::minstd_rand random_;  // NOLINT(cert-msc51-cpp): a failure has to repeat
  const char* fault_ = nullptr;
};

constinit thread_local Block* running = nullptr;

}  // namespace

const uint64_t* exchange_in_warp(Purpose purpose, uint64_t value) {
  return running->exchange_in_warp(purpose, value);
}
unsigned count_in_block(Purpose purpose, bool flag) {
  return running->count_in_block(purpose, flag);
}
void* shared_memory() { return running->shared_memory(); }

const char* run_grid(unsigned blocks, unsigned threads, size_t shared_bytes,
                     const std::function<void()>& kernel) {
  thread_local Block block;
  running = &block;
  blockDim = {threads, 1, 1};
  gridDim = {blocks, 1, 1};
  const bool backwards = block.toss_coin();
  for (unsigned i = 0; i < blocks; ++i) {
    blockIdx.x = backwards ? blocks - 1 - i : i;
    if (const char* fault = block.run(threads, shared_bytes, kernel)) return fault;
  }
  return nullptr;
}

}  // namespace ladnn::emulator
