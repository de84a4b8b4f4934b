#include "workspace_sizes.h"

namespace ladnn::python {

size_t WorkspaceSizes::get(const OperatorBase& opr, std::string_view name, Params params,
                           int device, std::span<const TensorLayout> layouts) {
  constexpr size_t kCapacity = 256;
  key_.assign(name) += '\0';
  add_to_key(params.data(), params.size());
  add_to_key(&device);
  add_to_key(&opr.execution_policy().required);
  add_to_key(&opr.execution_policy().workspace_limit);
  for (const TensorLayout& layout : layouts) {
    add_to_key(&layout.dtype);
    add_to_key(&layout.ndim);
    add_to_key(layout.shape, layout.ndim);
    add_to_key(layout.stride, layout.ndim);
  }
  if (const auto known = sizes_.find(key_); known != sizes_.end()) return known->second;

  const size_t bytes = opr.get_workspace_in_bytes(layouts);
  if (sizes_.size() == kCapacity) sizes_.clear();
  sizes_.emplace(key_, bytes);
  return bytes;
}

}  // namespace ladnn::python
