#pragma once

// Shared memory by 32-bit address, and the asynchronous copy into it (sm_80).

#include "utils/integers.h"

namespace tcbench {

__device__ inline uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

template <class T>
__device__ T& shared_at(uint32_t address) {
  return *static_cast<T*>(__cvta_shared_to_generic(address));
}

/// Starts a copy of `bytes`, at most 16, and fills the rest of the 16 with zeros.
__device__ inline void copy_async(uint32_t target, const void* source, int bytes) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(target), "l"(source),
               "r"(bytes)
               : "memory");
#endif
}

/// Starts a copy of 16 bytes if `wanted`, with no branch.
__device__ inline void copy_async_if(bool wanted, uint32_t target, const void* source) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p cp.async.cg.shared.global.L2::128B [%0], [%1], 16; "
      "}" ::"r"(target),
      "l"(source), "r"(int{wanted})
      : "memory");
#endif
}

/// The same with zeros in place of the source, unless it `exists`.
__device__ inline void copy_async_if(bool wanted, uint32_t target, const void* source,
                                     bool exists) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "{ .reg .pred p, lacks; setp.ne.b32 p, %2, 0; setp.eq.b32 lacks, %3, 0;"
      "@p cp.async.cg.shared.global.L2::128B [%0], [%1], 16, lacks; }" ::"r"(target),
      "l"(source), "r"(int{wanted}), "r"(int{exists})
      : "memory");
#endif
}

/// Starts a copy of one float, or of a zero unless `wanted`. Before sm_80 it is done at once. With
/// `WholeLine`, L2 fetches all 128 bytes around it.
template <bool WholeLine = true>
__device__ void copy_float_async(bool wanted, float* target, const float* source) {
#if __CUDA_ARCH__ >= 800
  const uint32_t address = shared_address(target), bytes = wanted ? 4 : 0;
  if constexpr (WholeLine) {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 4, %2;" ::"r"(address),
                 "l"(source), "r"(bytes)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(address), "l"(source),
                 "r"(bytes)
                 : "memory");
  }
#else
  *target = wanted ? *source : 0;
#endif
}

__device__ inline void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits until at most `Pending` of this thread's committed groups are in flight.
template <int Pending>
__device__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

}  // namespace tcbench
