// The side of a handle that the common layer talks to.
#pragma once

#include <map>

#include "common/algorithm.h"

namespace ladnn {

struct HalfResults;

class Backend : public Handle {
 public:
  /// In order of preference.
  std::span<const Algorithm> algorithms(std::string_view opr) const;

  void check_async(ConstTensorND info, InfoCallback done) final;

  /// The alignment that tensors of this type need. The host needs that of the real part only.
  virtual size_t alignment(DType dtype) const { return size_in_bytes(real_dtype(dtype)); }
  /// Bracket all work of one `exec`.
  virtual void enter(std::string_view /*opr*/) {}
  virtual void leave() noexcept {}
  /// Writes zeros or identities to a contiguous output that is not empty.
  virtual void fill(const Matrices<void>& output, DType dtype, bool identity);
  /// Converts 16-bit matrices to contiguous row-major floats.
  virtual void widen(const Matrices<const uint16_t>& src, float* dst);
  /// Rounds the contiguous `wide[i]` into `results.outputs[i]` where it is not null, and fails each
  /// matrix whose result overflows there. `info` holds the status so far; it is null if the
  /// operator has none.
  virtual void narrow(const float* const* wide, const HalfResults& results, int64_t batch,
                      int32_t* info);

 protected:
  /// Appends to an operator's list.
  template <class Opr>
  void add(const Algorithms& algorithms) {
    Algorithms& list = registry_[Opr::kName];
    list.insert(list.end(), algorithms.begin(), algorithms.end());
  }

 private:
  virtual void deliver_info(const int32_t* info, size_t count, InfoCallback&& done) {
    done({info, count});
  }

  std::map<std::string_view, Algorithms> registry_;
};

}  // namespace ladnn
