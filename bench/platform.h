// Where a cell runs: its memory, its clock and its rivals.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cell.h"

namespace ladnn::bench {

/// Work that is ready to be timed.
struct Trial {
  std::function<void()> run;
  /// Puts back what `run` overwrites. It is never timed.
  std::function<void()> restore = [] {};
  /// Throws if the last run reported a failure.
  std::function<void()> verify = [] {};
};

/// One way in which another library does a cell's work.
struct Rival {
  std::string name;
  /// A loop of single calls is timed on a few matrices and scaled to the batch.
  bool is_loop = false;
  /// Sets up the work for the first `count` matrices.
  std::function<Trial(int64_t count)> prepare;
};

class Platform {
 public:
  explicit Platform(HandleType type) : handle_(Handle::make(type)) {}
  virtual ~Platform() = default;

  Handle& handle() const { return *handle_; }

  /// Takes from an arena that all cells reuse; throws if it is full.
  std::byte* allocate(size_t bytes);
  size_t free_bytes() const { return arena_.size() - used_; }
  void release_all() { used_ = 0; }

  virtual void generate(const MatrixSource& source, const Destination& to) = 0;
  /// Fills with bytes that read as NaN, and as -1 in `info`.
  virtual void poison(void* ptr, size_t bytes) = 0;
  /// Copies within the arena, in order with other work.
  virtual void copy(void* to, const void* from, size_t bytes) = 0;
  /// Copies to or from ordinary memory, after earlier work, and waits.
  virtual void transfer(void* to, const void* from, size_t bytes) { copy(to, from, bytes); }
  /// Runs `work` to its end, and gives the microseconds that it took.
  virtual double time(const std::function<void()>& work) = 0;
  /// The cheapest possible work: an empty kernel on a GPU.
  virtual void run_nothing() {}
  /// False once a fault has left the device unusable in this process.
  virtual bool is_usable() { return true; }
  /// The likeliest winner comes first. They refer to `cell`.
  virtual std::vector<Rival> rivals(const Cell& /*cell*/) { return {}; }

 protected:
  void set_arena(std::span<std::byte> arena) { arena_ = arena; }

 private:
  std::unique_ptr<Handle> handle_;
  std::span<std::byte> arena_;
  size_t used_ = 0;
};

std::unique_ptr<Platform> make_platform(HandleType type);
std::unique_ptr<Platform> make_host_platform(HandleType type);
std::unique_ptr<Platform> make_cuda_platform();

/// The microseconds that the calling thread spends in `work`.
double time_on_host(const std::function<void()>& work);

}  // namespace ladnn::bench
