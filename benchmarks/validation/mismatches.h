#pragma once

#include "utils/integers.h"

namespace tcbench {

/// How many elements are wrong, and the first of them.
struct Mismatches {
  int64_t count = 0;
  int64_t first = 0;  ///< An index into the arena.
  double expected = 0;
  double actual = 0;

  TCBENCH_HOST_DEVICE void merge(const Mismatches& other) {
    const int64_t total = count + other.count;
    if (other.count > 0 && (count == 0 || other.first < first)) *this = other;
    count = total;
  }
};

}  // namespace tcbench
