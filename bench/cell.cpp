#include "cell.h"

#include <sstream>

#include "subjects.h"

namespace ladnn::bench {

std::string Cell::variant_name() const {
  std::string name;
  for (size_t bit = 0; bit < kVariantNames.size(); ++bit) {
    if ((variant >> bit & 1) != 0) name.append(name.empty() ? "" : "+").append(kVariantNames[bit]);
  }
  return name;
}

std::string Cell::label() const {
  std::ostringstream text;
  text << subject->name << '/' << type_name() << '/' << m << 'x' << n << '/' << batch;
  if (rhs > 0) text << "/rhs=" << rhs;
  if (variant != 0) text << '/' << variant_name();
  if (spectrum != Spectrum::Gaussian) text << '/' << name_of(spectrum, kSpectrumNames);
  if (storage != Storage::RowMajor) text << '/' << name_of(storage, kStorageNames);
  if (backend != HandleType::CUDA) text << '/' << name_of(backend, kBackendNames);
  if (!algorithm.empty()) text << '/' << algorithm;
  if (host_overhead) text << "/host";
  return text.str();
}

}  // namespace ladnn::bench
