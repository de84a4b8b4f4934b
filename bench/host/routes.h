// The CPU backend's rivals: loops over the batch, in which each call takes one matrix.
#pragma once

#include "platform.h"

namespace ladnn::bench {

/// Arrays of one size, one after another.
template <class T>
struct HostItems {
  T* data;
  int64_t size;

  T* operator[](int64_t i) const { return data + i * size; }
  T* copy(int64_t i, T* to) const { return std::copy_n((*this)[i], size, to) - size; }
};

/// The sizes and buffers of one route on the first `count` matrices of a cell.
class HostJob {
 public:
  HostJob(Platform& platform, const Cell& cell, int64_t count, int threads);

  /// The column-major matrices of one of the operator's inputs.
  template <class T>
  HostItems<T> input(size_t index) {
    const HostItems<std::byte> bytes = generate(index);
    return {reinterpret_cast<T*>(bytes.data), bytes.size / int64_t{sizeof(T)}};
  }
  /// That many elements for each matrix.
  template <class T>
  HostItems<T> output(int64_t elements) {
    return take<T>(count_, elements);
  }
  /// At least that many for each thread, on cache lines of its own.
  template <class T>
  HostItems<T> scratch(int64_t elements) {
    return take<T>(threads_, (elements / 32 + 1) * 32);
  }

  const Cell& cell;
  const int m, n, k, rhs;

 private:
  HostItems<std::byte> generate(size_t index);
  template <class T>
  HostItems<T> take(int64_t items, int64_t elements) {
    return {reinterpret_cast<T*>(platform_.allocate(items * elements * sizeof(T))), elements};
  }

  Platform& platform_;
  int64_t count_;
  int threads_;
};

/// One thread's share of the batch. It returns whether every call succeeded.
using HostLoop = std::function<bool(int thread, int64_t first, int64_t end)>;

/// `call(thread, index)` returns 0 for success.
template <class Call>
HostLoop each_matrix(Call call) {
  return [call](int thread, int64_t first, int64_t end) {
    int failures = 0;
    for (int64_t i = first; i < end; ++i) failures |= call(thread, i);
    return failures == 0;
  };
}

struct HostRoute {
  std::string_view subject;
  const char* name;
  DType dtype;
  HostLoop (*prepare)(HostJob& job);
  bool (*applies)(const Cell& cell) = [](const Cell&) { return true; };
};

/// For calling before `main`; returns a value only so that it can initialise a constant.
bool register_routes(std::initializer_list<HostRoute> routes);

std::vector<Rival> host_rivals(Platform& platform, const Cell& cell);

}  // namespace ladnn::bench
