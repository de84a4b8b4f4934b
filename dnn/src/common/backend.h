// The side of a handle that the common layer talks to.
#pragma once

#include <map>

#include "common/algorithm.h"

namespace ladnn {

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
