#pragma once

namespace ladnn::cpu {

/// While any of these lives, OpenBLAS runs on the thread that calls it. Its thread count belongs
/// to the whole process, so the first of them saves that and the last puts it back.
class SerialBlas {
 public:
  SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas();
};

}  // namespace ladnn::cpu
