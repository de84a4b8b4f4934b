// A thread runs until it has to wait at a barrier, then switches straight to the thread that most
// recently became ready. So one warp runs as far ahead as barriers allow, and the order of a warp's
// lanes reverses at each barrier: both bring a missing barrier to light. Blocks that
// are resident together take turns, each running until all its threads pause or wait.
#include "emulator/block.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/fixedsize_stack.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstring>
#include <deque>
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

  /// A process may have too few mappings for a guard page under every stack of a large grid.
  explicit StackPool(bool guarded) : guarded_(guarded) {}
  StackPool(const StackPool&) = delete;
  StackPool& operator=(const StackPool&) = delete;
  ~StackPool() {
    for (stack_context& stack : stacks_) {
      guarded_ ? guarded_stacks_.deallocate(stack) : plain_stacks_.deallocate(stack);
    }
  }

  Loan lend(unsigned thread) {
    while (stacks_.size() <= thread) {
      stacks_.push_back(guarded_ ? guarded_stacks_.allocate() : plain_stacks_.allocate());
    }
    // Stacks that all start at a page's end would compete for the same cache sets.
    const size_t stagger = size_t{thread % 16} * 256;
    stack_context stack = stacks_[thread];
    stack.sp = static_cast<char*>(stack.sp) - stagger;
    stack.size -= stagger;
    return {stack};
  }

 private:
  static constexpr size_t kBytes = size_t{256} * 1024;

  bool guarded_;
  boost::context::protected_fixedsize_stack guarded_stacks_{kBytes};
  boost::context::fixedsize_stack plain_stacks_{kBytes};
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
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failing schedule must repeat
  explicit Block(bool guarded) : stacks_(guarded) {}

  void start(unsigned threads, size_t shared_bytes, const std::function<void()>& kernel) {
    fault_ = nullptr;
    threads_ = unfinished_ = threads;
    cluster_barriers_ = 0;
    paused_.clear();
    shared_.reset(shared_bytes);
    block_barrier_.reset(threads);
    for (unsigned first = 0; first < threads; first += kWarpSize) {
      warp_barriers_[first / kWarpSize].reset(std::min(kWarpSize, threads - first));
    }
    for (unsigned t = 0; t < threads; ++t) {
      fibers_[t] = fiber(std::allocator_arg, stacks_.lend(t), [this, &kernel](fiber&& previous) {
        fibers_[previous_] = std::move(previous);
        kernel();
        --unfinished_;
        progressed_ = true;
        return next_fiber();
      });
    }
    choose_order(threads);
  }

  /// Runs until no thread can go on. Says whether any ended or passed a barrier of the block.
  bool take_turn() {
    progressed_ = false;
    ready_.insert(ready_.end(), paused_.begin(), paused_.end());
    paused_.clear();
    threadIdx.x = kHost;
    if (!ready_.empty()) yield();
    return progressed_;
  }
  bool wants_turn() const { return !fault_ && !(paused_.empty() && ready_.empty()); }
  bool has_ended() const { return unfinished_ == 0; }

  /// Returns what went wrong, or null.
  const char* finish() {
    if (!fault_ && !has_ended()) {
      fault_ = "deadlock: threads wait at a barrier that others of their warp or block never reach";
    }
    if (!shared_.margins_are_intact()) fault_ = "a thread wrote outside shared memory";
    for (unsigned t = 0; t < threads_; ++t) fibers_[t] = {};  // unwinds those that still wait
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
    progressed_ = true;
    return count;
  }

  void pause() {
    paused_.push_back(threadIdx.x);
    yield();
  }

  /// One thread waits for the other blocks, and the rest for it.
  template <class Peers>
  void sync_with(const Peers& peers) {
    count_in_block(Purpose::Cluster, false);
    if (threadIdx.x == 0) {
      ++cluster_barriers_;
      for (const Block& peer : peers) {
        while (peer.cluster_barriers_ < cluster_barriers_) pause();
      }
    }
    count_in_block(Purpose::Cluster, false);
  }

  void fail(const char* fault) { fault_ = fault; }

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
  std::vector<unsigned> ready_, paused_;
  unsigned threads_ = 0, unfinished_ = 0, cluster_barriers_ = 0;
  bool progressed_ = false;
  unsigned previous_ = kHost;
  std::array<Barrier<std::array<uint64_t, kWarpSize>>, kMaxThreads / kWarpSize> warp_barriers_;
  Barrier<unsigned> block_barrier_;
  std::minstd_rand random_;  // NOLINT(cert-msc51-cpp): a failure has to repeat
  const char* fault_ = nullptr;
};

constinit thread_local Block* running = nullptr;
constinit thread_local unsigned blocks_in_cluster = 1, blocks_together = 1;
thread_local std::deque<Block> resident;

struct Cluster {
  std::deque<Block>::iterator first =
      resident.begin() +
      int64_t{blockIdx.x % blocks_together / blocks_in_cluster} * blocks_in_cluster;

  auto begin() const { return first; }
  auto end() const { return first + blocks_in_cluster; }
};

const char* run_together(unsigned first, const GridShape& shape,
                         const std::function<void()>& kernel) {
  constexpr unsigned kMostIdleRounds = 1000;
  const unsigned count = blocks_together;
  for (unsigned i = 0; i < count; ++i) resident[i].start(shape.threads, shape.shared_bytes, kernel);
  for (unsigned idle = 0, wanted = 1; wanted > 0 && idle < kMostIdleRounds; ++idle) {
    wanted = 0;
    const bool backwards = resident[0].toss_coin();
    for (unsigned i = 0; i < count; ++i) {
      const unsigned place = backwards ? count - 1 - i : i;
      running = &resident[place];
      blockIdx.x = first + place;
      if (running->wants_turn() && running->take_turn()) idle = 0;
      wanted += running->wants_turn() ? 1 : 0;
    }
  }
  const char* fault = nullptr;
  for (unsigned i = 0; i < count; ++i) {
    // A block that fails leaves the others in a deadlock, which says less.
    const char* own = resident[i].finish();
    if (own && (!fault || std::string_view(fault).starts_with("deadlock"))) fault = own;
  }
  return fault;
}

}  // namespace

const uint64_t* exchange_in_warp(Purpose purpose, uint64_t value) {
  return running->exchange_in_warp(purpose, value);
}
unsigned count_in_block(Purpose purpose, bool flag) {
  return running->count_in_block(purpose, flag);
}
void* shared_memory() { return running->shared_memory(); }

void pause() { running->pause(); }

unsigned cluster_size() { return blocks_in_cluster; }
void sync_cluster() { running->sync_with(Cluster()); }
void* in_peer(const void* shared, unsigned rank) {
  const Block& peer = Cluster().first[rank];
  if (peer.has_ended()) running->fail("a block reached into one that has ended");
  return static_cast<char*>(peer.shared_memory()) +
         (static_cast<const char*>(shared) - static_cast<char*>(shared_memory()));
}

const char* run_grid(const GridShape& shape, const std::function<void()>& kernel) {
  blocks_in_cluster = shape.cluster;
  blocks_together = shape.cooperative ? shape.blocks : shape.cluster;
  while (resident.size() < blocks_together) resident.emplace_back(resident.empty());
  blockDim = {shape.threads, 1, 1};
  gridDim = {shape.blocks, 1, 1};
  const bool backwards = resident[0].toss_coin();
  for (unsigned done = 0; done < shape.blocks; done += blocks_together) {
    const unsigned first = backwards ? shape.blocks - blocks_together - done : done;
    if (const char* fault = run_together(first, shape, kernel)) return fault;
  }
  return nullptr;
}

}  // namespace ladnn::emulator
