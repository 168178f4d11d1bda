#pragma once

#include "utils/integers.h"
#include "utils/text.h"

namespace tcbench {

/// FNV-1a over lines: unlike std::hash, the same everywhere.
class LineHash {
 public:
  LineHash& add(std::string_view line) {
    for (const char byte : line) mix(byte);
    mix('\n');
    return *this;
  }
  std::string text() const { return concat(std::hex, value_); }

 private:
  void mix(unsigned char byte) { value_ = (value_ ^ byte) * 0x100000001B3; }

  uint64_t value_ = 0xCBF29CE484222325;
};

}  // namespace tcbench
