#pragma once

#include "utils/integers.h"

namespace tcbench {

/// Wall time, whatever the SMs' clock does.
__device__ inline uint64_t nanoseconds() {
  uint64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

}  // namespace tcbench
