// Remembers the workspace sizes of a thread's recent calls. Planning can query cuSOLVER for several
// algorithms, which takes longer than all the rest of a call from Python.
#pragma once

#include <string>
#include <unordered_map>

#include "operators.h"

namespace ladnn::python {

class WorkspaceSizes {
 public:
  /// `opr.get_workspace_in_bytes(layouts)`, for an operator that has these `params` on this device.
  size_t get(const OperatorBase& opr, std::string_view name, Params params, int device,
             std::span<const TensorLayout> layouts);

 private:
  template <class T>
  void add_to_key(const T* values, size_t count = 1) {
    key_.append(reinterpret_cast<const char*>(values), count * sizeof(T));
  }

  std::string key_;
  std::unordered_map<std::string, size_t> sizes_;
};

}  // namespace ladnn::python
