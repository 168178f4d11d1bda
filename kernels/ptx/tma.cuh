#pragma once

// The tensor memory accelerator: one thread starts the copy of a whole box. Elements outside the
// tensor are read as zeros and are not written.

#include <cuda.h>

#include "kernels/ptx/barrier.cuh"

namespace tcbench {

/// True in one lane of the warp. Unlike a test of the lane's number, it lets the compiler keep the
/// copies' operands in uniform registers.
__device__ inline bool elect_one() {
  uint32_t elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xFFFFFFFF; selp.u32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected;
}

/// A cache policy that makes lines the first to leave L2.
__device__ inline uint64_t evict_first() {
  uint64_t policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  return policy;
}

__device__ inline void prefetch_tensor_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

/// Fetches `bytes` into L2. Both arguments are multiples of 16.
__device__ inline void prefetch_to_l2(const void* source, int bytes) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(source), "r"(bytes));
}

__device__ inline void tma_load(uint32_t target, const CUtensorMap& map, int x, int y,
                                Barrier barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3}], [%4];" ::"r"(target),
      "l"(&map), "r"(x), "r"(y), "r"(barrier.address)
      : "memory");
}

/// For data that no block reads again.
__device__ inline void tma_load_once(uint32_t target, const CUtensorMap& map, int x, int y,
                                     Barrier barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".L2::cache_hint [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(target),
      "l"(&map), "r"(x), "r"(y), "r"(barrier.address), "l"(evict_first())
      : "memory");
}

/// Delivers the box to the same place, and the same barrier, in each block of the cluster whose
/// rank is a bit of `ranks`.
__device__ inline void tma_multicast(uint32_t target, const CUtensorMap& map, int x, int y,
                                     Barrier barrier, uint16_t ranks) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(target),
      "l"(&map), "r"(x), "r"(y), "r"(barrier.address), "h"(ranks)
      : "memory");
}

/// A place in an nhwc tensor.
struct ImagePoint {
  int c, x, y, n;
};

__device__ inline void tma_load(uint32_t target, const CUtensorMap& map, const ImagePoint& corner,
                                Barrier barrier) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4, %5}], [%6];" ::"r"(target),
      "l"(&map), "r"(corner.c), "r"(corner.x), "r"(corner.y), "r"(corner.n), "r"(barrier.address)
      : "memory");
}

/// Loads tap (r, s) of the window at `corner` and of those that follow it, a line each. With more
/// than one of `blocks`, all of them get it.
__device__ inline void tma_load_windows(uint32_t target, const CUtensorMap& map,
                                        const ImagePoint& corner, uint16_t r, uint16_t s,
                                        Barrier barrier, int blocks) {
#define TCBENCH_IM2COL(QUALIFIER, MASK)                                                            \
  asm volatile(                                                                                    \
      "cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::"              \
      "bytes" QUALIFIER " [%0], [%1, {%2, %3, %4, %5}], [%6], {%7, %8}" MASK ";" ::"r"(target),    \
      "l"(&map), "r"(corner.c), "r"(corner.x), "r"(corner.y), "r"(corner.n), "r"(barrier.address), \
      "h"(s), "h"(r), "h"(static_cast<uint16_t>((1 << blocks) - 1))                                \
      : "memory")
  if (blocks > 1) {
    TCBENCH_IM2COL(".multicast::cluster", ", %9");
  } else {
    TCBENCH_IM2COL("", "");
  }
#undef TCBENCH_IM2COL
}

/// Starts a store as a group of its own. The output is first to leave L2, which keeps the inputs
/// there.
__device__ inline void tma_store(const CUtensorMap& map, int x, int y, int z, uint32_t source) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group.L2::cache_hint"
      " [%0, {%1, %2, %3}], [%4], %5; cp.async.bulk.commit_group;" ::"l"(&map),
      "r"(x), "r"(y), "r"(z), "r"(source), "l"(evict_first())
      : "memory");
}

/// The same by a whole warp, with no branch: a consumer has no other warp to hide one behind. A
/// store that is not `wanted` is an empty group, and one that `streams` is first to leave L2.
__device__ inline void tma_store_if(bool wanted, const CUtensorMap& map, int x, int y, int z,
                                    uint32_t source, bool streams) {
  uint64_t normal;
  asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(normal));
  asm volatile(
      "{ .reg .pred p; elect.sync _|p, 0xFFFFFFFF; setp.ne.and.b32 p, %6, 0, p;"
      "@p cp.async.bulk.tensor.3d.global.shared::cta.bulk_group.L2::cache_hint"
      " [%0, {%1, %2, %3}], [%4], %5; cp.async.bulk.commit_group; }" ::"l"(&map),
      "r"(x), "r"(y), "r"(z), "r"(source), "l"(streams ? evict_first() : normal), "r"(int{wanted})
      : "memory");
}

/// Waits until at most `Pending` of this thread's stores still need their shared memory.
template <int Pending>
__device__ void wait_for_store_sources() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

/// The same where `pending` is one of three, in rising order.
template <int Least, int Middle, int Most>
__device__ void wait_for_store_sources(int pending) {
  asm volatile(
      "{ .reg .pred p, q; setp.eq.b32 p, %0, %1; setp.eq.b32 q, %0, %2;"
      "@p cp.async.bulk.wait_group.read %1; @q cp.async.bulk.wait_group.read %2;"
      "cp.async.bulk.wait_group.read %3; }" ::"r"(pending),
      "n"(Least), "n"(Middle), "n"(Most)
      : "memory");
}

}  // namespace tcbench
