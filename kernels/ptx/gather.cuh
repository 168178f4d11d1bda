#pragma once

#include "utils/integers.h"

namespace tcbench {

/// Addresses at fixed offsets from a pointer that moves in a loop. As a kernel's argument the
/// offsets take no registers and no multiplications.
template <int Count>
struct Gather {
  int64_t bytes[Count];

  __device__ const float* address(const float* base, int i) const {
    return reinterpret_cast<const float*>(reinterpret_cast<const char*>(base) + bytes[i]);
  }
};

}  // namespace tcbench
