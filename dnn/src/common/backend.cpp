#include "common/backend.h"

#include <complex>
#include <cstring>

#include "common/check.h"
#include "common/half.h"

namespace ladnn {

std::span<const Algorithm> Backend::algorithms(std::string_view opr) const {
  const auto found = registry_.find(opr);
  if (found == registry_.end()) fail(opr, ": the ", to_string(type()), " backend does not have it");
  return found->second;
}

void Backend::check_async(ConstTensorND info, InfoCallback done) {
  const TensorLayout& layout = info.layout;
  if (broken_rule(layout) || layout.dtype != DType::Int32 || !layout.is_contiguous()) {
    fail("check_async: info must be contiguous Int32, got ", layout.to_string());
  }
  const auto count = static_cast<size_t>(layout.total_nr_elems());
  if (count && !info.ptr) fail("check_async: info must not be null, got ", layout.to_string());
  if (!done) fail("check_async: done must not be empty");
  deliver_info(static_cast<const int32_t*>(info.ptr), count, std::move(done));
}

void Backend::fill(const Matrices<void>& output, DType dtype, bool identity) {
  const int64_t count = output.batch.size();
  std::memset(output.data, 0, count * output.rows * output.cols * size_in_bytes(dtype));
  if (!identity) return;
  dispatch_one<std::complex>(dtype, [&]<class T>(T one) {
    const Matrices<T> typed = output.as<T>();
    for (int64_t b = 0; b < count; ++b) {
      for (int64_t i = 0; i < std::min(typed.rows, typed.cols); ++i) {
        typed.at(b)[typed.offset(i, i)] = one;
      }
    }
  });
}

void Backend::widen(const Matrices<const uint16_t>& src, float* dst) {
  const HalfFormat format{src.storage};
  for (int64_t b = 0, count = src.batch.size(); b < count; ++b) {
    const uint16_t* matrix = src.at(b);
    for (int64_t i = 0; i < src.rows; ++i) {
      for (int64_t j = 0; j < src.cols; ++j) *dst++ = format.widen(matrix[src.offset(i, j)]);
    }
  }
}

void Backend::narrow(const float* const* wide, const HalfResults& results, int64_t batch,
                     int32_t* info) {
  for (int64_t b = 0; b < batch; ++b) {
    bool overflows = false;
    for (int i = 0; i < HalfResults::kCount; ++i) {
      const HalfResults::Output& output = results.outputs[i];
      auto* halves = static_cast<uint16_t*>(output.data);
      for (int64_t at = b * output.size; wide[i] && at < (b + 1) * output.size; ++at) {
        halves[at] = results.format.narrow(wide[i][at]);
        overflows |= !output.may_be_infinite && results.format.is_infinite(halves[at]);
      }
    }
    if (!overflows) continue;
    results.withdraw(b);
    info[b] = kInfoOverflow;
  }
}

}  // namespace ladnn
